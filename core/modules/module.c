#include "core/modules/module.h"

#include <strings.h>

enum {
    MOST_IN_GAPS = 8 // No more modules fit in the gaps of another.
};

static bool has_address(const struct module *module, uint64_t address)
{
    for (size_t i = 0; i < module->gap_count; i++) {
        if (address >= module->gaps[i].start && address < module->gaps[i].end)
            return false;
    }
    return address < module->end;
}

struct module *modules_at(const struct modules *modules, uint64_t address)
{
    struct module *nearest = vector_floor(&modules->all, address);
    size_t below = nearest ? (size_t)(nearest - modules->all.items) + 1 : 0;
    for (size_t back = 0; back < below && back <= MOST_IN_GAPS; back++) {
        if (has_address(nearest - back, address))
            return nearest - back;
    }
    return NULL;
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
        // musl's loader is its C library too.
        if (module_name_matches((*result)->name, name) ||
            (string_equal(name, "libc") && string_starts_with((*result)->name, "ld-musl")))
            return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "no module is called %s; `modules` lists them", name);
}

struct module *modules_c_library(const struct modules *modules)
{
    struct module *library;
    return error_consume(modules_find(modules, "libc", &library)) ? modules->executable : library;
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
    return address >= module->start && has_address(module, address);
}
