// On Windows the runtime is coreclr.dll, whose version is that of its file, or the executable.

#include "runtimes/dotnet/coreclr/vm/system.h"
#include "runtimes/dotnet/coreclr/vm/threads.h"

#define SIGNATURE "DotNetRuntimeInfo"

// A single-file program has the version of the application, and exports this.
struct runtime_info {
    char signature[sizeof(SIGNATURE)];
    uint32_t format;
    uint8_t keys_of_files[3][24];
    uint32_t version[4];
};

enum {
    FORMAT_WITH_VERSION = 2,
    DEEPEST_WAIT = 6, // The system has at most this many frames in a wait.
};

static struct error *read_exported_version(struct coreclr *clr, uint64_t address)
{
    struct runtime_info info;
    AUTO_TEXT struct text version = {0};
    TRY(target_read(clr->target, address, sizeof(info), &info));
    array_each (number, info.version)
        text_format(&version, "%u.", *number);
    return info.format < FORMAT_WITH_VERSION ? NULL : clr_set_version(clr, text_string(&version));
}

static struct error *find_runtime(struct coreclr *clr, bool *is_dotnet)
{
    struct modules *modules = program_modules(clr->program);
    *is_dotnet = !error_consume(modules_find(modules, "coreclr.dll", &clr->module));
    if (*is_dotnet)
        return module_version(clr->module) ? clr_set_version(clr, module_version(clr->module))
                                           : NULL;
    struct module *executable = modules_executable(modules);
    struct module_section data;
    if (!executable || error_consume(module_find_section(executable, ".data", &data)))
        return NULL;
    // Asking for the symbol would read the PDB of every program that is none of these.
    const uint8_t *info =
        data.bytes.size ? memmem(data.bytes.data, data.bytes.size, SIGNATURE, sizeof(SIGNATURE))
                        : NULL;
    if (!info)
        return NULL;
    *is_dotnet = true;
    clr->module = executable;
    return error_keep_fatal(
        read_exported_version(clr, data.range.start + (uint64_t)(info - data.bytes.data)));
}

// The function calls the system's own, or a wrapper of it that is `depth` calls away at most.
static struct error *starts_process(struct coreclr *clr, uint64_t function, unsigned depth,
                                    bool *starts)
{
    AUTO_VECTOR instructions code = {0};
    TRY(module_disassemble(clr->module, function, &code));
    vector_each (instruction, &code) {
        uint64_t callee;
        struct place place;
        if (instruction->is_call && instruction->access_size == 0 && depth > 0)
            TRY(starts_process(clr, instruction->target, depth - 1, starts));
        if (!instruction->is_branch || instruction->access_size == 0 ||
            error_consume(target_read_word(clr->target, instruction->target, &callee)))
            continue;
        TRY(program_place(clr->program, callee, &place));
        *starts |= place.name && string_starts_with(place.name, "CreateProcessW");
    }
    return NULL;
}

struct waiting {
    struct coreclr *clr;
    unsigned depth;
    bool awaits_process;
};

static struct error *find_waiter(void *context, const struct physical_frame *frame)
{
    struct waiting *waiting = context;
    if (!module_contains(waiting->clr->module, frame->address))
        return ++waiting->depth < DEEPEST_WAIT ? NULL : error_stop();
    struct function_extent function;
    TRY(module_function_at(waiting->clr->module, frame->address, &function));
    TRY(starts_process(waiting->clr, function.start, 1, &waiting->awaits_process));
    return error_stop();
}

// createdump records no exception. The runtime starts no other process, and waits for that one on
// the thread that failed.
static struct error *may_be_ending(struct coreclr *clr, const struct thread *thread, bool *may_be)
{
    struct waiting waiting = {.clr = clr};
    struct partial ignored = {0};
    uint64_t record = 0;
    uint64_t exception = 0;
    *may_be = thread->signal.number != 0;
    if (target_threads(clr->target)->items[0].signal.number)
        return NULL;
    TRY(error_keep_fatal(clr_thread_find(clr, thread->own_id, &record)));
    if (record)
        TRY(layout_read_word(&clr->layout, CLR_THREAD_LAST_THROWN, record, &exception));
    if (exception)
        TRY(error_keep_fatal(stack_unwind(clr->program, thread, find_waiter, &waiting, &ignored)));
    *may_be = waiting.awaits_process;
    return NULL;
}

const struct clr_system clr_on_windows = {
    .may_be_ending = may_be_ending,
    .find_runtime = find_runtime,
    .has_kernel_mutexes = true,
};
