#include "core/modules/elf/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <sys/auxv.h>

#define FIND(LIBRARY, NAME) ((__typeof__(NAME) *)dlsym(LIBRARY, #NAME))

// A static program has no loader, and cannot load a library.
bool debuginfod_is_wanted(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    return servers && *servers && getauxval(AT_BASE) != 0;
}

// The client's user data can be had only through the library, which is already open.
static int report(debuginfod_client *client, long done, long total)
{
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    struct progress *progress = FIND(library, debuginfod_get_user_data)(client);
    dlclose(library);
    if (progress->depth == 1 && done >= 0 && total > 0) {
        progress->total = (uint64_t)total;
        progress->done = (uint64_t)done;
    }
    return error_consume(progress_advance(progress, 0));
}

struct error *debuginfod_fetch(struct bytes build_id, bool is_debug_file, struct progress *progress,
                               struct text *path)
{
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_NODELETE);
    debuginfod_client *client = library && FIND(library, debuginfod_set_user_data)
                                    ? FIND(library, debuginfod_begin)()
                                    : NULL;
    if (client) {
        AUTO_PROGRESS struct progress *shown = progress_begin(progress, "downloading", 0);
        AUTO_FREE char *found = NULL;
        FIND(library, debuginfod_set_user_data)(client, progress);
        FIND(library, debuginfod_set_progressfn)(client, report);
        __auto_type find = is_debug_file ? FIND(library, debuginfod_find_debuginfo)
                                         : FIND(library, debuginfod_find_executable);
        AUTO_CLOSE int file = find(client, build_id.data, (int)build_id.size, &found);
        if (file >= 0)
            text_append(path, found);
        FIND(library, debuginfod_end)(client);
    }
    if (library)
        dlclose(library);
    return progress_check(progress);
}
