#include "runtimes/dotnet/framework/plugin.h"

// The instance is the runtime's module: that of .NET Framework 4, or that of 2 and 3.5.
static struct error *detect(struct program *program, void **instance)
{
    static const char *const names[] = {"clr.dll", "mscorwks.dll"};
    array_each (name, names) {
        struct module *module;
        if (!error_consume(modules_find(program_modules(program), *name, &module)))
            *instance = module;
    }
    return NULL;
}

static void close_instance(void *instance)
{
    (void)instance;
}

static struct error *resolve(void *instance)
{
    return error_create(ERROR_UNSUPPORTED,
                        "this process runs .NET Framework (%s), which coredig cannot read, so only "
                        "the native commands work; for the rest, use WinDbg with SOS",
                        module_name(instance));
}

static void describe(void *instance, struct runtime_description *description)
{
    description->title = ".NET Framework";
    description->version = module_version(instance);
}

static const struct setup_facet setup = {
    .size = sizeof(setup), .resolve = resolve, .describe = describe};

const struct runtime framework_runtime = {
    .size = sizeof(struct runtime),
    .interface_version = RUNTIME_INTERFACE_VERSION,
    .name = "netframework",
    .detect = detect,
    .close = close_instance,
    .setup = &setup,
};
