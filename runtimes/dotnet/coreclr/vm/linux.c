// On Linux the runtime is libcoreclr.so or the executable, and its version is a text among its
// variables.

#include <signal.h>

#include "runtimes/dotnet/coreclr/vm/system.h"

#define VERSION_MARK "@(#)Version "

enum {
    LONGEST_VERSION = 80,
};

// After the mark, the text reads like "10.0.1226.42308 @Commit: ".
static struct error *search_for_version(void *context, const struct window *window)
{
    struct coreclr *clr = context;
    struct bytes bytes = window->bytes;
    const uint8_t *mark = memmem(bytes.data, bytes.size, VERSION_MARK, strlen(VERSION_MARK));
    char copy[LONGEST_VERSION] = {0};
    if (mark)
        memcpy(copy, mark, min_u64(bytes.size - (size_t)(mark - bytes.data), sizeof(copy) - 1));
    if (strstr(copy, " @Commit: "))
        TRY(clr_set_version(clr, copy + strlen(VERSION_MARK)));
    return clr->version ? error_stop() : NULL;
}

static struct bytes section_bytes(struct module *module, const char *name)
{
    struct module_section section = {0};
    if (!error_consume(module_require_binary(module)))
        error_destroy(module_find_section(module, name, &section));
    return section.bytes;
}

static bool mentions(struct module *module, const char *section, const char *text)
{
    struct bytes bytes = section_bytes(module, section);
    return bytes.size > 0 && memmem(bytes.data, bytes.size, text, strlen(text));
}

// The version's text is a variable that nothing changes, so the file will do where a dump lacks its
// page.
static struct error *find_version(struct coreclr *clr, struct module *module)
{
    TRY(error_ignore(module_each_data_window(module, search_for_version, clr), ERROR_STOP));
    struct window initial = {.bytes =
                                 clr->version ? (struct bytes){0} : section_bytes(module, ".data")};
    return initial.bytes.size ? error_ignore(search_for_version(clr, &initial), ERROR_STOP) : NULL;
}

static struct error *find_runtime(struct coreclr *clr, bool *is_dotnet)
{
    struct modules *modules = program_modules(clr->program);
    *is_dotnet = !error_consume(modules_find(modules, "libcoreclr", &clr->module));
    if (*is_dotnet)
        return find_version(clr, clr->module);

    // A single-file program has the runtime in its executable.
    struct module *executable = modules_executable(modules);
    if (!executable)
        return NULL;
    TRY(find_version(clr, executable));
    if (!clr->version)
        return NULL;
    bool lacks_file = error_consume(module_require_binary(executable));
    if (lacks_file || mentions(executable, ".dynstr", "g_dacTable"))
        clr->module = executable;
    *is_dotnet = clr->module || mentions(executable, ".rodata", "hostfxr");
    if (!clr->module)
        clr->full_version = NULL;
    return NULL;
}

// For a signal from `kill`, the sender's id is in the place of an address.
static struct error *may_be_ending(struct coreclr *clr, const struct thread *thread, bool *may_be)
{
    const struct signal_record *signal = &thread->signal;
    *may_be = thread == target_threads(clr->target)->items && signal->number == SIGABRT &&
              !(signal->has_details && signal->code == SI_USER && signal->fault_address);
    return NULL;
}

const struct clr_system clr_on_linux = {
    .may_be_ending = may_be_ending,
    .find_runtime = find_runtime,
    .moves_signal_handlers = true,
};
