#include "runtimes/dotnet/nativeaot/method_names.h"

#include "runtimes/dotnet/nativeaot/native_format.h"
#include "runtimes/dotnet/nativeaot/sections.h"
#include "runtimes/dotnet/nativeaot/unmangle.h"

// Each entry's first byte says what differs from the entry before it.
enum {
    NEW_OWNER = 0x01,
    NEW_NAME = 0x02,
    NEW_SIGNATURE = 0x04,
    NEW_GENERIC_SIGNATURE = 0x08,
};

struct method {
    uint64_t start;
    struct handle owner;
    uint32_t name;
    uint32_t parameters; // the list of its generic parameters' names; 0 if none
};

struct method_names {
    VECTOR(struct method) methods; // by address
    struct address_range code;     // all managed code
    struct map known;
};

void method_names_destroy(struct method_names *names)
{
    if (!names)
        return;
    vector_deinit(&names->methods);
    map_deinit(&names->known);
    free(names);
}

static struct error *read_table(struct nativeaot *aot, struct method_names *names)
{
    struct metadata *metadata;
    AUTO_WINDOW struct window table = {0};
    TRY(metadata_open(aot, &metadata));
    TRY(section_read(aot, SECTION_STACK_TRACES, &table));
    struct cursor cursor = cursor_at(table.bytes, sizeof(uint32_t)); // after the count
    struct method method = {0};
    while (cursor_has_more(&cursor)) {
        uint64_t changes = cursor_unsigned(&cursor, 1);
        if (changes & NEW_OWNER)
            method.owner =
                metadata_token(metadata, (uint32_t)cursor_unsigned(&cursor, sizeof(uint32_t)));
        if (changes & NEW_NAME)
            method.name = native_unsigned(&cursor);
        if (changes & (NEW_SIGNATURE | NEW_GENERIC_SIGNATURE)) {
            native_unsigned(&cursor);
            method.parameters = changes & NEW_GENERIC_SIGNATURE ? native_unsigned(&cursor) : 0;
        }
        uint64_t origin = table.address + cursor.offset;
        method.start =
            origin + (uint64_t)sign_extend(cursor_unsigned(&cursor, sizeof(int32_t)), 32);
        if (!cursor.overrun)
            TRY(vector_push(&names->methods, method));
    }
    return NULL;
}

static struct error *load(struct nativeaot *aot, struct method_names **result)
{
    *result = aot->method_names;
    if (*result)
        return NULL;
    struct method_names *names = *result = aot->method_names = ALLOCATED(calloc(1, sizeof(*names)));
    struct elf_file *file =
        aot->module->binary.file ? aot->module->binary.file : module_debug_file(aot->module);
    GElf_Shdr section;
    if (file && elf_file_section(file, "__managedcode", &section)) {
        names->code.start = section.sh_addr + aot->module->bias;
        names->code.end = names->code.start + section.sh_size;
    }
    struct error *error = read_table(aot, names);
    vector_sort_by_key(&names->methods);
    return error_keep_fatal(error);
}

struct error *method_owners_each(struct nativeaot *aot, handle_visitor *visit, void *context)
{
    struct method_names *names;
    TRY(load(aot, &names));
    uint32_t previous = 0;
    vector_each (method, &names->methods) {
        if (method->owner.offset != previous)
            TRY(visit(context, method->owner));
        previous = method->owner.offset;
    }
    return NULL;
}

static bool append_from_table(const struct metadata *metadata, const struct method *method,
                              struct text *text)
{
    struct name_path path;
    struct bytes name = metadata_string(metadata, method->name);
    if (name.size == 0 || !metadata_type_path(metadata, method->owner, &path))
        return false;
    AUTO_TEXT struct text arguments = {0};
    size_t count = metadata_type_arguments(metadata, method->owner, &arguments);
    name_path_append(&path, text_string(&arguments), arguments.exhausted ? 0 : count, text);
    text_append_char(text, '.');
    text_append_bytes(text, name.data, name.size);

    text_truncate(&arguments, 0);
    count = metadata_string_list(metadata, method->parameters, &arguments);
    const char *parameter = text_string(&arguments);
    for (size_t i = 0; i < count && !arguments.exhausted; i++, parameter += strlen(parameter) + 1)
        text_format(text, "%s%s%s", i == 0 ? "<" : ", ", parameter, i + 1 == count ? ">" : "");
    return true;
}

static struct error *name_method(struct nativeaot *aot, struct method_names *names,
                                 const struct symbol *symbol, const char **result)
{
    AUTO_TEXT struct text text = {0};
    const struct method *method = vector_floor(&names->methods, symbol->address);
    if (!method || method->start != symbol->address ||
        !append_from_table(aot->metadata, method, &text))
        TRY(unmangle_method(aot, symbol->raw_name, &text));
    char *name = ALLOCATED(text_keep(&text, &aot->arena));
    *result = name;
    return map_put(&names->known, symbol->address, name);
}

// The table has starts but no lengths, so the symbol decides which method holds an address.
struct error *method_name_at(void *instance, uint64_t address, const struct symbol *symbol,
                             struct function_name *function)
{
    struct nativeaot *aot = instance;
    struct method_names *names;
    if (modules_at(aot->module->owner, address) != aot->module)
        return NULL;
    TRY(load(aot, &names));
    if (!symbol || address < names->code.start || address >= names->code.end)
        return NULL;

    function->start = symbol->address;
    function->name = map_get(&names->known, symbol->address);
    if (!function->name)
        TRY(name_method(aot, names, symbol, &function->name));
    function->is_library =
        starts_with(function->name, "System.") || starts_with(function->name, "Internal.");
    return NULL;
}
