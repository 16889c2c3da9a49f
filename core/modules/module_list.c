#include "core/modules/module_list.h"

#include <inttypes.h>

#include "core/modules/data_files.h"
#include "core/modules/symbol_table.h"

static struct error *supply_from_module(struct module *module, uint64_t address,
                                        struct bytes *bytes)
{
    struct error *error = module_require_binary(module);
    if (!error) {
        *bytes = module_constant_bytes(module, address);
        return NULL;
    }
    if (!error->is_static) {
        error->code = ERROR_FAULT;
        error->address = address;
    }
    return error_wrap(error, "0x%" PRIx64 " is not in the dump", address);
}

static struct error *supply_from_data_file(struct modules *modules, const struct mapping *mapping,
                                           uint64_t address, struct bytes *bytes)
{
    struct mapped_file *file = map_get_name(&modules->data_files, mapping->path);
    if (!file) {
        file = ALLOCATED(arena_new(&modules->arena, struct mapped_file, 1));
        TRY(map_put_name(&modules->data_files, mapping->path, file));
        TRY(error_keep_fatal(data_file_open(&modules->paths, mapping->path, file)));
    }
    *bytes =
        bytes_slice(file->bytes, mapping->file_offset + (address - mapping->start), UINT64_MAX);
    return NULL;
}

static struct error *supply_pages(void *context, const struct mapping *mapping, uint64_t address,
                                  struct bytes *bytes)
{
    struct modules *modules = context;
    struct module *module = modules_at(modules, address);
    struct error *error = NULL;
    pthread_mutex_lock(&modules->lock);
    if (module && module->path)
        error = supply_from_module(module, address, bytes);
    else if (!module && mapping->permissions_known)
        error = supply_from_data_file(modules, mapping, address, bytes);
    pthread_mutex_unlock(&modules->lock);
    return error;
}

static const char *name_function(void *context, uint64_t address, uint64_t *start)
{
    struct module *module = modules_at(context, address);
    struct symbol symbol;
    if (!module || error_consume(module_symbol_at(module, address, &symbol)))
        return NULL;
    *start = symbol.address;
    return symbol.name;
}

static struct error *list_modules(struct modules *modules)
{
    TRY(modules->format->discover(modules));
    vector_each (module, &modules->all)
        module->image = (struct loaded_image){.name = module->name,
                                              .bias = module->bias,
                                              .target = modules->target,
                                              .progress = modules->progress};
    modules->target->supply_pages = supply_pages;
    modules->target->name_function = name_function;
    modules->target->supplier_context = modules;
    const char *given = modules->paths.executable;
    return given && modules->executable
               ? modules->format->accept_executable(modules->executable, given)
               : NULL;
}

struct error *modules_create(struct target *target, const struct image_format *format,
                             const struct search_paths *paths, struct progress *progress,
                             struct modules **result)
{
    struct modules *modules = ALLOCATED(calloc(1, sizeof(*modules)));
    modules->format = format;
    modules->target = target;
    modules->paths = *paths;
    modules->progress = progress;
    pthread_mutex_init(&modules->lock, NULL);
    struct error *error = list_modules(modules);
    if (error) {
        modules_destroy(modules);
        return error;
    }
    *result = modules;
    return NULL;
}

static void close_files(struct map *files)
{
    struct mapped_file *file;
    for (size_t place = 0; (file = map_next(files, &place));)
        mapped_file_deinit(file);
    map_deinit(files);
}

void modules_destroy(struct modules *modules)
{
    if (!modules)
        return;
    if (modules->target->supplier_context == modules) {
        modules->target->supply_pages = NULL;
        modules->target->name_function = NULL;
    }
    vector_each (module, &modules->all) {
        if (module->debug_data)
            module->debug_data->reader->destroy(module->debug_data);
        symbol_table_destroy(module->symbols);
        modules->format->close(module);
    }
    close_files(&modules->data_files);
    close_files(&modules->found_files);
    vector_deinit(&modules->all);
    arena_deinit(&modules->arena);
    pthread_mutex_destroy(&modules->lock);
    free(modules);
}
