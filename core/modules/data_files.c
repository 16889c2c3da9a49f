#include "core/modules/data_files.h"

#include "core/files/rooted_path.h"
#include "core/modules/candidates.h"

struct error *data_file_open(const struct search_paths *paths, const char *path,
                             struct mapped_file *file)
{
    AUTO_CLOSE int descriptor = -1;
    TRY(rooted_path_open(paths->sysroot, path, &descriptor));
    return mapped_file_init_from(file, descriptor, path);
}

// This first looks where the file may have been copied along with a dump.
static struct error *search_data_file(const struct modules *modules, const char *path,
                                      struct mapped_file *file)
{
    CLEANUP(candidates_deinit) struct candidates candidates = {0};
    if (path[0] != '/' && strchr(path, '/'))
        TRY(add_moved(&candidates, modules, path));
    TRY(add_moved(&candidates, modules, target_base_name(modules->target, path)));
    vector_each (candidate, &candidates.paths) {
        if (!error_consume(mapped_file_init(file, *candidate)))
            return NULL;
    }
    return data_file_open(&modules->paths, path, file);
}

struct error *modules_each_data_file(const struct modules *modules, const char *path,
                                     data_file_visitor *visit, void *context)
{
    CLEANUP(candidates_deinit) struct candidates candidates = {0};
    TRY(add_moved(&candidates, modules, target_base_name(modules->target, path)));
    vector_each (candidate, &candidates.paths) {
        AUTO_MAPPED_FILE struct mapped_file file = {0};
        if (!error_consume(mapped_file_init(&file, *candidate)))
            TRY(visit(context, *candidate, &file));
    }
    AUTO_MAPPED_FILE struct mapped_file file = {0};
    return path[0] != '/' || error_consume(data_file_open(&modules->paths, path, &file))
               ? NULL
               : visit(context, path, &file);
}

struct error *modules_find_data_file(struct modules *modules, const struct mapping *mapping,
                                     struct bytes *bytes)
{
    // A program may carry other files inside it, and then its build ID vouches for them.
    struct module *executable = modules->executable;
    if (executable && executable->path && string_equal(executable->path, mapping->path)) {
        const struct module_file *binary;
        TRY(module_binary(executable, &binary));
        *bytes = binary->bytes;
        return NULL;
    }
    struct mapped_file *file = map_get_name(&modules->found_files, mapping->path);
    if (!file) {
        const char *path = ALLOCATED(arena_string(&modules->arena, mapping->path));
        file = ALLOCATED(arena_new(&modules->arena, struct mapped_file, 1));
        TRY(map_put_name(&modules->found_files, path, file));
        TRY(error_keep_fatal(search_data_file(modules, path, file)));
    }
    *bytes = file->bytes;
    if (bytes->size > 0)
        return NULL;
    return error_create(ERROR_NOT_FOUND,
                        "%s was not found; give its folder with --debug-dir, or use --sysroot",
                        mapping->path);
}
