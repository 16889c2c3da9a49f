#include "core/modules/module.h"

#include <inttypes.h>
#include <strings.h>

#include "core/formats/dwarf/call_frames.h"
#include "core/formats/dwarf/debug_info.h"
#include "core/modules/discovery.h"
#include "core/modules/file_search.h"
#include "core/modules/symbol_table.h"

static struct error *supply_from_module(struct module *module, uint64_t address,
                                        struct bytes *bytes)
{
    struct elf_file *binary;
    struct error *error = module_binary(module, &binary);
    if (!error) {
        *bytes = elf_file_read_only_bytes(binary, address - module->bias);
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
        TRY(error_keep_fatal(open_data_file(&modules->paths, mapping->path, file)));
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

static struct error *load(struct modules *modules)
{
    TRY(discover_modules(modules));
    modules->target->supply_pages = supply_pages;
    modules->target->supplier_context = modules;
    const char *given = modules->paths.executable;
    return given && modules->executable ? accept_given_executable(modules->executable, given)
                                        : NULL;
}

struct error *modules_create(struct target *target, const struct search_paths *paths,
                             struct progress *progress, struct modules **result)
{
    struct modules *modules = ALLOCATED(calloc(1, sizeof(*modules)));
    modules->target = target;
    modules->paths = *paths;
    modules->progress = progress;
    pthread_mutex_init(&modules->lock, NULL);
    struct error *error = load(modules);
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
    if (modules->target->supplier_context == modules)
        modules->target->supply_pages = NULL;
    vector_each (module, &modules->all) {
        call_frames_destroy(module->call_frames);
        debug_info_destroy(module->debug_info);
        symbol_table_destroy(module->symbols);
        elf_file_destroy(module->supplement.file);
        elf_file_destroy(module->debug.file);
        elf_file_destroy(module->binary.file);
    }
    close_files(&modules->data_files);
    close_files(&modules->found_files);
    vector_deinit(&modules->all);
    arena_deinit(&modules->arena);
    pthread_mutex_destroy(&modules->lock);
    free(modules);
}

struct module *modules_at(const struct modules *modules, uint64_t address)
{
    return vector_find_range(&modules->all, address);
}

bool file_is_called(const char *file_name, const char *name)
{
    size_t length = strlen(name);
    return strncasecmp(file_name, name, length) == 0 &&
           (file_name[length] == '\0' || file_name[length] == '.');
}

struct module *modules_in_search_order(const struct modules *modules, size_t place)
{
    if (place >= modules->all.count)
        return NULL;
    if (!modules->executable)
        return &modules->all.items[place];
    if (place == 0)
        return modules->executable;
    struct module *earlier = &modules->all.items[place - 1];
    return earlier < modules->executable ? earlier : earlier + 1;
}

struct error *modules_find(const struct modules *modules, const char *name, struct module **result)
{
    for (size_t i = 0; (*result = modules_in_search_order(modules, i)); i++) {
        if (file_is_called((*result)->name, name))
            return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "no module is called %s; `modules` lists them", name);
}

static struct error *not_found(const struct module *module, const struct file_search *search,
                               const char *what, const char *remedy)
{
    AUTO_TEXT struct text message = {0};
    text_format(&message, "%s%s", what, module->path ? module->path : module->name);
    if (module->build_id.size > 0) {
        text_append(&message, " (build ID ");
        text_append_build_id(&message, module->build_id);
        text_append(&message, ")");
    }
    text_append(&message, " was not found");
    if (search->mismatch)
        text_format(&message, ", and %s is from another build", search->mismatch);
    return error_create(ERROR_NOT_FOUND, "%s; %s", text_string(&message), remedy);
}

struct error *module_binary(struct module *module, struct elf_file **result)
{
    if (!module->binary.done) {
        module->binary.done = true;
        struct error *error = search_for_binary(module);
        module->binary.done = !error;
        TRY(error);
    }
    *result = module->binary.file;
    if (*result)
        return NULL;
    if (module == module->owner->executable)
        return not_found(module, &module->binary, "the executable ",
                         "give it after the core, or its folder with --debug-dir");
    return not_found(module, &module->binary, "",
                     "give its folder with --debug-dir, or use --sysroot");
}

struct elf_file *module_debug_file(struct module *module)
{
    struct elf_file *binary = NULL;
    error_destroy(module_binary(module, &binary));
    if (binary && binary->has_dwarf)
        return binary;
    if (!module->debug.done) {
        module->debug.done = true;
        error_destroy(search_for_debug_file(module));
    }
    return module->debug.file;
}

struct error *module_lacks_debug_file(struct module *module, const char *need)
{
    struct error *error =
        not_found(module, &module->debug, "the debug file of ",
                  "put it beside the binary, or give its folder with --debug-dir");
    return error_wrap(error, "%s", need);
}

struct error *modules_find_data_file(struct modules *modules, const struct mapping *mapping,
                                     struct bytes *bytes)
{
    // A program may carry other files inside it, and then its build ID vouches for them.
    struct module *executable = modules->executable;
    if (executable && executable->path && equal(executable->path, mapping->path)) {
        struct elf_file *binary;
        TRY(module_binary(executable, &binary));
        *bytes = binary->bytes;
        return NULL;
    }
    struct mapped_file *file = map_get_name(&modules->found_files, mapping->path);
    if (!file) {
        const char *path = ALLOCATED(arena_string(&modules->arena, mapping->path));
        file = ALLOCATED(arena_new(&modules->arena, struct mapped_file, 1));
        TRY(map_put_name(&modules->found_files, path, file));
        TRY(error_keep_fatal(search_for_data_file(modules, path, file)));
    }
    *bytes = file->bytes;
    if (bytes->size > 0)
        return NULL;
    return error_create(ERROR_NOT_FOUND,
                        "%s was not found; give its folder with --debug-dir, or use --sysroot",
                        mapping->path);
}

void text_append_build_id(struct text *text, struct bytes build_id)
{
    for (size_t i = 0; i < build_id.size; i++)
        text_format(text, "%02x", build_id.data[i]);
}
