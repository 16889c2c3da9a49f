#include "core/modules/module.h"

#include <strings.h>

struct module *modules_at(const struct modules *modules, uint64_t address)
{
    return vector_find_range(&modules->all, address);
}

bool module_name_matches(const char *file_name, const char *name)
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
        if (module_name_matches((*result)->name, name))
            return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "no module is called %s; `modules` lists them", name);
}

void text_append_build_id(struct text *text, struct bytes build_id)
{
    for (size_t i = 0; i < build_id.size; i++)
        text_format(text, "%02x", build_id.data[i]);
}

struct module *modules_executable(const struct modules *modules)
{
    return modules->executable;
}

const char *module_name(const struct module *module)
{
    return module->name;
}

const char *module_version(const struct module *module)
{
    return module->version;
}

bool module_has_managed_code(const struct module *module)
{
    return module->has_managed_code;
}

struct address_range module_range(const struct module *module)
{
    return (struct address_range){module->start, module->end};
}

bool module_contains(const struct module *module, uint64_t address)
{
    return modules_at(module->owner, address) == module;
}
