// On Linux the program's sections say where its parts are.

#include "runtimes/dotnet/nativeaot/vm/system.h"

static struct error *find_section(struct nativeaot *aot, const char *name,
                                  struct address_range *range)
{
    struct module_section section;
    TRY(module_find_section(aot->module, name, &section));
    *range = section.range;
    return range->end
               ? NULL
               : error_create(
                     ERROR_UNSUPPORTED,
                     "%s has lost its section headers; give the executable as it was published",
                     section.file);
}

static struct error *find_module_header(struct nativeaot *aot, uint64_t *address)
{
    struct address_range modules;
    TRY(find_section(aot, "__modules", &modules));
    return target_read_word(aot->target, modules.start, address);
}

static struct error *find_managed_code(struct nativeaot *aot, struct address_range *code)
{
    return find_section(aot, "__managedcode", code);
}

static struct error *find_body(struct nativeaot *aot, struct function_data *data)
{
    struct {
        int32_t body_data; // This is a relative pointer.
        int32_t offset;    // This is the funclet's offset in its method.
    } funclet;
    uint64_t after_flags = data->address + sizeof(uint8_t);
    TRY(target_read(aot->target, after_flags, sizeof(funclet), &funclet));
    data->start -= (uint64_t)(int64_t)funclet.offset;
    data->address = after_flags + (uint64_t)(int64_t)funclet.body_data;
    return NULL;
}

const struct aot_system aot_on_linux = {
    .constants_section = ".rodata",
    .program_suffixes = {".so"},
    .method_table = {"_ZTV", ""},
    .plain_statics = {"__NONGCSTATICS", ""},
    .static_holder = {"__GCSTATICS", ""},
    .thread_static_index = {"__TypeThreadStaticIndex", ""},
    .find_module_header = find_module_header,
    .find_managed_code = find_managed_code,
    .find_body = find_body,
};
