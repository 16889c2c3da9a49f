#include "runtimes/dotnet/coreclr/vm/discovery.h"

#include "runtimes/dotnet/coreclr/vm/derive.h"
#include "runtimes/dotnet/coreclr/vm/descriptor.h"
#include "runtimes/dotnet/coreclr/vm/method_table.h"

#define VERSION_MARK "@(#)Version "

enum {
    LONGEST_VERSION = 80,
    // The third number of a file's version is the patch, and then the year of the build.
    YEARS = 100,
};

// After the mark, the text reads like "10.0.1226.42308 @Commit: ".
static bool parse_version(struct bytes text, unsigned long numbers[3])
{
    char copy[LONGEST_VERSION] = {0};
    memcpy(copy, text.data, min_u64(text.size, sizeof(copy) - 1));
    char *rest = copy + strlen(VERSION_MARK);
    for (size_t i = 0; i < 3; i++) {
        numbers[i] = strtoul(rest, &rest, 10);
        if (*rest++ != '.')
            return false;
    }
    return numbers[0] > 0 && numbers[0] < YEARS && strstr(rest, " @Commit: ");
}

static struct error *search_for_version(void *context, const struct window *window)
{
    struct coreclr *clr = context;
    struct bytes bytes = window->bytes;
    const uint8_t *mark = memmem(bytes.data, bytes.size, VERSION_MARK, strlen(VERSION_MARK));
    unsigned long numbers[3];
    if (!mark || !parse_version(bytes_slice(bytes, (size_t)(mark - bytes.data), SIZE_MAX), numbers))
        return NULL;
    clr->version = (unsigned)numbers[0];
    clr->full_version = ALLOCATED(
        arena_format(&clr->arena, "%lu.%lu.%lu", numbers[0], numbers[1], numbers[2] / YEARS));
    return error_stop();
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

struct error *discover_runtime(struct coreclr *clr, bool *is_dotnet)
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

static struct error *not_started(void)
{
    return error_create(ERROR_UNSUPPORTED,
                        "the .NET runtime had not started yet; only the native commands work");
}

// Two types whose shapes never change show that the table of variables and the type records are
// as the layout has them.
static struct error *check_known_types(struct coreclr *clr)
{
    struct clr_table string;
    struct clr_table free_space;
    TRY(clr_read_global(clr, CLR_STRING_TYPE, &clr->string_type));
    TRY(clr_read_global(clr, CLR_FREE_TYPE, &clr->free_type));
    if ((!clr->string_type || !clr->free_type) && !clr_is_unknown_version(clr))
        return not_started();
    TRY(error_wrap(clr_table_read(clr, clr->string_type, &string), "the type of strings"));
    TRY(error_wrap(clr_table_read(clr, clr->free_type, &free_space), "the type of free space"));
    if (string.component_size == sizeof(uint16_t) && !string.is_array &&
        free_space.component_size == 1 && free_space.base_size == GC_MIN_OBJECT_SIZE)
        return NULL;
    return error_create(ERROR_CORRUPT,
                        "the types of strings and of free space have the wrong sizes");
}

struct error *discover_layout(struct coreclr *clr, const struct layout_section *const *sections)
{
    if (!clr->module)
        return not_started();
    if (!clr->version) {

        TRY(module_require_binary(clr->module));
        return error_create(ERROR_UNSUPPORTED, "%s does not say which version it is",
                            module_name(clr->module));
    }
    struct layout_sources sources = {.module = clr->module,
                                     .version = (unsigned)max_u64(clr->version, CLR_OLDEST_KNOWN)};
    TRY(layout_init(&clr->layout, sections, &sources));
    clr->layout.derive = clr_derive_row;
    clr->layout.derive_context = clr;
    TRY(error_keep_fatal(descriptor_read(clr)));
    // A dump without a heap has only the types that its stacks need.
    struct error *error = check_known_types(clr);
    TRY(clr_is_unknown_version(clr) ? error : error_ignore(error, ERROR_FAULT));

    uint64_t variables;
    TRY(clr_read_global(clr, CLR_GC_VARIABLES, &variables));
    return dotnet_gc_init(&clr->gc, clr->program, variables, &sources);
}
