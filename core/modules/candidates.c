#include "core/modules/candidates.h"

void candidates_deinit(struct candidates *candidates)
{
    vector_deinit(&candidates->paths);
    arena_deinit(&candidates->arena);
}

struct error *add_beside(struct candidates *candidates, const char *neighbour, const char *prefix,
                         const char *name)
{
    if (!neighbour)
        return NULL;
    int folder_length = (int)(path_basename(neighbour) - neighbour);
    return add_candidate(candidates, "%.*s%s%s", folder_length, neighbour, prefix, name);
}

struct error *add_moved(struct candidates *candidates, const struct modules *modules,
                        const char *name)
{
    for (size_t i = 0; i < modules->paths.debug_dir_count; i++)
        TRY(add_candidate(candidates, "%s/%s", modules->paths.debug_dirs[i], name));
    TRY(add_beside(candidates, modules->paths.executable, "", name));
    return add_beside(candidates, modules->target->path, "", name);
}

bool candidate_is_repeated(const struct candidates *candidates, size_t place)
{
    for (size_t i = 0; i < place; i++) {
        if (string_equal(candidates->paths.items[i], candidates->paths.items[place]))
            return true;
    }
    return false;
}
