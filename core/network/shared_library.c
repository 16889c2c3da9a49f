#include "core/network/shared_library.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

struct error *shared_library_import(const char *const *files,
                                    const struct imported_function *functions, size_t count)
{
    // A static program has no loader.
    if (getauxval(AT_BASE) == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "the static build of coredig cannot load %s; use the ordinary build",
                            files[0]);
    void *library = NULL;
    for (const char *const *file = files; *file && !library; file++)
        library = dlopen(*file, RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return error_create(ERROR_UNSUPPORTED, "%s cannot be loaded; install it", files[0]);
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, functions[i].name);
        memcpy(functions[i].pointer, &function, sizeof(function));
        missing = function ? missing : functions[i].name;
    }
    dlclose(library);
    return missing ? error_create(ERROR_UNSUPPORTED, "%s lacks %s; install a newer one", files[0],
                                  missing)
                   : NULL;
}
