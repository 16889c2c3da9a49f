// This file looks for each of a module's files once, and makes the error for one that is missing.

#include "core/modules/image_format.h"

static struct error *not_found(const struct module *module, const struct file_search *search,
                               const char *what, const char *remedy)
{
    if (search->shortfall)
        return error_create(ERROR_NOT_FOUND, "%s", search->shortfall);
    AUTO_TEXT struct text message = {0};
    text_format(&message, "%s%s", what, module->path ? module->path : module->name);
    module->owner->format->describe_build(module, search == &module->debug, &message);
    text_append(&message, " was not found");
    if (search->mismatch)
        text_format(&message, ", and %s is from another build", search->mismatch);
    return error_create(ERROR_NOT_FOUND, "%s; %s", text_string(&message), remedy);
}

struct error *module_binary(struct module *module, const struct module_file **result)
{
    if (!module->binary.done) {
        module->binary.done = true;
        struct error *error = module->owner->format->search_binary(module);
        module->binary.done = !error;
        TRY(error);
    }
    *result = module->binary.file;
    if (*result)
        return NULL;
    if (module == module->owner->executable)
        return not_found(module, &module->binary, "the executable ",
                         "give it after the core, or its folder with --debug-dir");
    return not_found(module, &module->binary, "", module->owner->format->binary_remedy);
}

const struct module_file *module_debug_file(struct module *module)
{
    const struct module_file *binary = NULL;
    error_destroy(module_binary(module, &binary));
    if (binary && binary->debug_format)
        return binary;
    if (!module->debug.done) {
        module->debug.done = true;
        // A search that was interrupted is made again the next time.
        module->debug.done = !error_consume(module->owner->format->search_debug_file(module));
    }
    return module->debug.file;
}

struct error *module_lacks_debug_file(struct module *module, const char *need)
{
    struct error *error = not_found(module, &module->debug, "the debug file of ",
                                    module->owner->format->debug_file_remedy);
    return error_wrap(error, "%s", need);
}

struct error *module_require_binary(struct module *module)
{
    const struct module_file *binary;
    return module_binary(module, &binary);
}

bool module_has_debug_file(struct module *module)
{
    return module_debug_file(module) != NULL;
}

struct error *module_find_section(struct module *module, const char *name,
                                  struct module_section *section)
{
    *section = (struct module_section){0};
    return module->owner->format->find_section(module, name, section);
}

struct bytes module_constant_bytes(struct module *module, uint64_t address)
{
    return module->owner->format->constant_bytes(module, address);
}
