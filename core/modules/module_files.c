// This file looks for each of a module's files once, and makes the error for one that is missing.

#include "core/modules/file_search.h"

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
        struct error *error = module_search_binary(module);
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
        // A search that was interrupted is made again the next time.
        module->debug.done = !error_consume(module_search_debug_file(module));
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
    if (executable && executable->path && string_equal(executable->path, mapping->path)) {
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
        TRY(error_keep_fatal(modules_search_data_file(modules, path, file)));
    }
    *bytes = file->bytes;
    if (bytes->size > 0)
        return NULL;
    return error_create(ERROR_NOT_FOUND,
                        "%s was not found; give its folder with --debug-dir, or use --sysroot",
                        mapping->path);
}

struct error *module_require_binary(struct module *module)
{
    struct elf_file *binary;
    return module_binary(module, &binary);
}

bool module_has_debug_file(struct module *module)
{
    return module_debug_file(module) != NULL;
}

struct error *module_find_section(struct module *module, const char *name,
                                  struct module_section *section)
{
    struct elf_file *file = NULL;
    AUTO_ERROR struct error *missing = module_binary(module, &file);
    *section = (struct module_section){0};
    if (missing && !(file = module_debug_file(module)))
        return TAKE(missing);
    section->file = file->path;
    GElf_Shdr header;
    if (!elf_file_section(file, name, &header))
        return NULL;
    uint64_t start = header.sh_addr + module->bias;
    section->range = (struct address_range){start, start + header.sh_size};
    if (!missing)
        section->bytes = bytes_slice(file->bytes, header.sh_offset, header.sh_size);
    return NULL;
}

struct bytes module_constant_bytes(struct module *module, uint64_t address)
{
    struct elf_file *binary;
    return error_consume(module_binary(module, &binary))
               ? (struct bytes){0}
               : elf_file_read_only_bytes(binary, address - module->bias);
}
