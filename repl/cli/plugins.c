#include "repl/cli/plugins.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "runtimes/registry.h"

static struct error *check(const struct runtime *plugin, const char *path)
{
    if (!plugin)
        return error_create(ERROR_USAGE, "%s is no plugin: it does not define coredig_plugin",
                            path);
    if (plugin->interface_version != RUNTIME_INTERFACE_VERSION)
        return error_create(
            ERROR_UNSUPPORTED,
            "%s was built for version %u of the plugin interface, and this coredig has "
            "version %d; rebuild it against this coredig's header",
            path, plugin->interface_version, RUNTIME_INTERFACE_VERSION);
    if (plugin->size < offsetof(struct runtime, map_heap) || !plugin->name || !plugin->detect ||
        !plugin->close)
        return error_create(ERROR_USAGE, "%s must give its size, name, detect and close", path);
    return NULL;
}

struct error *plugins_load(runtime_list *runtimes, const char *path)
{
    if (getauxval(AT_BASE) == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "the static build cannot load plugins; use the ordinary one");
    // Without a slash, the loader would look in the system's folders.
    AUTO_TEXT struct text file = {0};
    text_format(&file, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(text_string(&file), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return error_create(
            ERROR_USAGE, "cannot load the plugin: %s%s", dlerror(),
            access(path, R_OK) == 0
                ? "; if it was built for another coredig, rebuild it against this one's header"
                : "");
    const struct runtime *plugin = dlsym(library, "coredig_plugin");
    TRY(check(plugin, path));
    return vector_push(runtimes, plugin);
}

struct error *plugins_add_built_in(runtime_list *runtimes)
{
    for (const struct runtime *const *each = builtin_runtimes; *each; each++)
        TRY(vector_push(runtimes, *each));
    return vector_push(runtimes, NULL);
}
