// On Windows the runtime is coreclr.dll, whose version is that of its file, or the executable.

#include "runtimes/dotnet/coreclr/vm/system.h"

#define SIGNATURE "DotNetRuntimeInfo"

// A single-file program has the version of the application, and exports this.
struct runtime_info {
    char signature[sizeof(SIGNATURE)];
    uint32_t format;
    uint8_t keys_of_files[3][24];
    uint32_t version[4];
};

enum {
    FORMAT_WITH_VERSION = 2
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

const struct clr_system clr_on_windows = {
    .find_runtime = find_runtime,
    .has_kernel_mutexes = true,
};
