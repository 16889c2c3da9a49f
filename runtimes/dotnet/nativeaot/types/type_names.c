#include "runtimes/dotnet/nativeaot/types/type_names.h"

#include <inttypes.h>

#include "runtimes/dotnet/library/object_layout.h"
#include "runtimes/dotnet/metadata/native_format.h"
#include "runtimes/dotnet/nativeaot/vm/method_table.h"
#include "runtimes/dotnet/nativeaot/vm/sections.h"
#include "runtimes/dotnet/nativeaot/vm/symbols.h"

#define BOXED_PREFIX "Boxed_"

enum {
    LONGEST_TYPE_NAME = 1 << 16
};

struct mapped_type {
    uint64_t method_table;
    struct handle handle;
};

struct type_names {
    VECTOR(struct mapped_type) mapped; // They are sorted by address.
    struct map known;
};

struct map_reading {
    struct nativeaot *aot;
    struct metadata *metadata;
    struct address_range fixups;
};

void type_names_destroy(struct type_names *names)
{
    if (!names)
        return;
    vector_deinit(&names->mapped);
    map_deinit(&names->known);
    free(names);
}

static struct error *read_map_entry(void *context, struct cursor *entry)
{
    const struct map_reading *reading = context;
    uint64_t fixup = reading->fixups.start + native_unsigned(entry) * sizeof(int32_t);
    struct mapped_type type = {.handle = metadata_token(reading->metadata, native_unsigned(entry))};
    if (entry->overrun || fixup >= reading->fixups.end)
        return NULL;
    TRY(read_relative_pointer(reading->aot->target, fixup, &type.method_table));
    return vector_push(&reading->aot->type_names->mapped, type);
}

static struct error *read_type_map(struct nativeaot *aot)
{
    struct map_reading reading = {.aot = aot};
    AUTO_WINDOW struct window table = {0};
    TRY(metadata_open(aot, &reading.metadata));
    TRY(section_find(aot, SECTION_COMMON_FIXUPS, &reading.fixups));
    TRY(section_read(aot, SECTION_TYPE_MAP, &table));
    return native_hashtable_each(table.bytes, read_map_entry, &reading);
}

// Without the type map, symbols still give names.
static struct error *open_type_names(struct nativeaot *aot)
{
    if (aot->type_names)
        return NULL;
    aot->type_names = ALLOCATED(calloc(1, sizeof(struct type_names)));
    struct error *error = read_type_map(aot);
    vector_sort_by_key(&aot->type_names->mapped);
    return error_keep_fatal(error);
}

struct error *type_map_each(struct nativeaot *aot, handle_visitor *visit, void *context)
{
    TRY(open_type_names(aot));
    vector_each (type, &aot->type_names->mapped)
        TRY(visit(context, type->handle));
    return NULL;
}

struct error *type_definition_handle(struct nativeaot *aot, uint64_t method_table,
                                     struct handle *handle)
{
    struct method_table table;
    struct instantiation instantiation = {.definition = method_table};
    TRY(open_type_names(aot));
    TRY(method_table_read(aot, method_table, &table));
    if (table.is_generic)
        TRY(method_table_instantiation(aot, &table, &instantiation));
    const struct mapped_type *mapped =
        vector_floor(&aot->type_names->mapped, instantiation.definition);
    bool has_metadata = mapped && mapped->method_table == instantiation.definition;
    *handle = has_metadata ? mapped->handle : (struct handle){HANDLE_NULL, 0};
    return NULL;
}

struct error *mangled_name_of(struct nativeaot *aot, uint64_t method_table, const char **name)
{
    struct symbol symbol = {0};
    *name = NULL;
    TRY(error_ignore(module_symbol_at(aot->module, method_table, &symbol), ERROR_NOT_FOUND));
    if (symbol.module && symbol.address == method_table)
        TRY(symbol_class(aot, aot->system->method_table, symbol.raw_name, name));
    if (!*name)
        return NULL;
    // On Linux the name's length comes before it.
    *name += strspn(*name, "0123456789");
    *name += string_starts_with(*name, BOXED_PREFIX) ? strlen(BOXED_PREFIX) : 0;
    return NULL;
}

static struct error *name_type(struct nativeaot *aot, uint64_t address, unsigned depth,
                               const char **name);

static struct error *append_definition(struct nativeaot *aot, uint64_t address,
                                       const struct text *arguments, size_t count,
                                       struct text *text)
{
    const struct mapped_type *mapped = vector_floor(&aot->type_names->mapped, address);
    struct name_path path = {0};
    if (!mapped || mapped->method_table != address ||
        !metadata_type_path(aot->metadata, mapped->handle, &path)) {
        const char *mangled;
        TRY(mangled_name_of(aot, address, &mangled));
        if (!mangled)
            return error_create(ERROR_NOT_FOUND, "the type at 0x%" PRIx64 " has no name", address);
        path.parts[0] = (struct name_part){{(const uint8_t *)mangled, strlen(mangled)}, PART_TYPE};
        path.count = 1;
    }
    TRY(text_check(arguments));
    name_path_append(&path, text_string(arguments), count, text);
    return NULL;
}

static struct error *append_instantiation(struct nativeaot *aot, const struct method_table *table,
                                          unsigned depth, struct text *text)
{
    struct instantiation instantiation;
    TRY(method_table_instantiation(aot, table, &instantiation));
    AUTO_TEXT struct text arguments = {0};
    for (size_t i = 0; i < instantiation.count; i++) {
        const char *argument;
        TRY(name_type(aot, instantiation.arguments[i], depth + 1, &argument));
        text_append_bytes(&arguments, argument, strlen(argument) + 1);
    }
    return append_definition(aot, instantiation.definition, &arguments, instantiation.count, text);
}

static struct error *append_parameterised(struct nativeaot *aot, const struct method_table *table,
                                          unsigned depth, struct text *text)
{
    const char *element;
    TRY(name_type(aot, table->related, depth + 1, &element));
    text_append(text, element);
    if (!method_table_is_array(table)) {
        text_append_char(text, table->element_type == ELEMENT_POINTER ? '*' : '&');
        return NULL;
    }
    text_append_char(text, '[');
    text_repeat(text, ',', min_u64(method_table_rank(table) - 1, MOST_TYPE_ARGUMENTS));
    text_append_char(text, ']');
    return NULL;
}

static struct error *append_continuation(struct nativeaot *aot, uint64_t address, struct text *text)
{
    struct heap_type shape = {.id = address};
    TRY(method_table_describe(aot, &aot->arena, &shape));
    dotnet_append_continuation_name(&shape, text);
    return NULL;
}

static struct error *compose(struct nativeaot *aot, uint64_t address, unsigned depth,
                             struct text *text)
{
    struct method_table table;
    TRY(method_table_read(aot, address, &table));
    if (address == aot->free_type)
        text_append(text, "Free");
    else if (table.is_continuation)
        return append_continuation(aot, address, text);
    else if (table.is_bare)
        text_append(text, "(statics)");
    else if (table.element_type == ELEMENT_FUNCTION_POINTER)
        text_append(text, "delegate*");
    else if (table.element_type >= ELEMENT_ARRAY)
        return append_parameterised(aot, &table, depth, text);
    else if (table.is_generic)
        return append_instantiation(aot, &table, depth, text);
    else
        return append_definition(aot, address, &(struct text){0}, 0, text);
    return NULL;
}

static struct error *name_type(struct nativeaot *aot, uint64_t address, unsigned depth,
                               const char **name)
{
    *name = map_get(&aot->type_names->known, address);
    if (*name)
        return NULL;
    AUTO_TEXT struct text text = {0};
    if (depth < DEEPEST_TYPE)
        TRY(compose(aot, address, depth, &text));
    if (depth >= DEEPEST_TYPE || text.length > LONGEST_TYPE_NAME)
        return error_create(ERROR_CORRUPT, "the name of the type at 0x%" PRIx64 " has no end",
                            address);
    char *kept = ALLOCATED(text_keep(&text, &aot->arena));
    *name = kept;
    return map_put(&aot->type_names->known, address, kept);
}

struct error *type_name_of(struct nativeaot *aot, uint64_t method_table, const char **name)
{
    TRY(open_type_names(aot));
    return name_type(aot, method_table, 0, name);
}
