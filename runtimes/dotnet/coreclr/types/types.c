#include "runtimes/dotnet/coreclr/types/types.h"

#include "runtimes/dotnet/coreclr/types/rows.h"
#include "runtimes/dotnet/coreclr/vm/method_table.h"
#include "runtimes/dotnet/library/object_layout.h"
#include "runtimes/dotnet/library/values.h"

enum {
    IS_DESCRIPTION = 2,
    // Types may share their arguments, and then a name doubles with each level.
    LONGEST_NAME = 1 << 16,
};

const struct type *clr_primitive(enum ecma_element kind)
{
    if (kind >= ECMA_BOOLEAN && kind <= ECMA_UINT64)
        return &dotnet_primitives[DOTNET_BOOLEAN + (kind - ECMA_BOOLEAN)];
    if (kind == ECMA_SINGLE || kind == ECMA_DOUBLE)
        return &dotnet_primitives[kind == ECMA_SINGLE ? DOTNET_SINGLE : DOTNET_DOUBLE];
    if (kind == ECMA_INTPTR || kind == ECMA_UINTPTR)
        return &dotnet_primitives[kind == ECMA_INTPTR ? DOTNET_INTPTR : DOTNET_UINTPTR];
    return NULL;
}

struct error *clr_type_malformed(void)
{
    return error_create(ERROR_CORRUPT, "a type is malformed, or nested too deeply");
}

// The name stays NULL if an argument has none.
static struct error *spell(struct coreclr *clr, const struct clr_type *type,
                           const struct name_path *path, bool by_layout, const char **result)
{
    AUTO_TEXT struct text arguments = {0};
    AUTO_TEXT struct text name = {0};
    for (size_t i = 0; i < type->argument_count; i++) {
        const char *each = by_layout ? type->arguments[i]->layout_name : type->arguments[i]->name;
        if (!each || arguments.length > LONGEST_NAME)
            return NULL;
        text_append_bytes(&arguments, each, strlen(each) + 1);
    }
    TRY(text_check(&arguments));
    name_path_append(path, text_string(&arguments), type->argument_count, &name);
    *result = ALLOCATED(text_keep(&name, &clr->arena));
    return NULL;
}

struct error *clr_type_name_by_token(struct coreclr *clr, const struct ecma *metadata,
                                     struct ecma_token token, struct clr_type *type)
{
    for (size_t i = 0; i < type->argument_count; i++)
        type->is_open |= type->arguments[i]->is_open;
    struct name_path path;
    if (!ecma_type_path(metadata, token, &path))
        return NULL;
    TRY(spell(clr, type, &path, false, &type->name));
    type->is_open |= type->name && string_equal(type->name, CANONICAL_CLASS);
    type->layout_name = type->kind == ECMA_CLASS ? CANONICAL_CLASS : type->name;
    if (type->kind == ECMA_CLASS || type->argument_count == 0)
        return NULL;
    return spell(clr, type, &path, true, &type->layout_name);
}

struct error *clr_type_derive(struct coreclr *clr, const struct clr_type *element,
                              enum ecma_element kind, unsigned rank, struct clr_type *type)
{
    bool is_array = kind == ECMA_ARRAY || kind == ECMA_VECTOR;
    type->kind = is_array ? ECMA_CLASS : ECMA_POINTER;
    type->is_open = element->is_open;
    type->layout_name = CANONICAL_CLASS;
    if (rank > MOST_DIMENSIONS)
        return clr_type_malformed();
    if (!element->name)
        return NULL;
    AUTO_TEXT struct text name = {0};
    text_append(&name, element->name);
    if (is_array) {
        text_append(&name, rank == 1 ? "[*" : "[");
        text_repeat(&name, ',', rank > 1 ? rank - 1 : 0);
        text_append_char(&name, ']');
    } else {
        text_append_char(&name, kind == ECMA_POINTER ? '*' : '&');
    }
    type->name = ALLOCATED(text_keep(&name, &clr->arena));
    return NULL;
}

static struct error *read_handle(struct coreclr *clr, uint64_t handle, unsigned depth,
                                 struct clr_type **result);

static struct error *read_description(struct coreclr *clr, uint64_t address, unsigned depth,
                                      struct clr_type *type)
{
    uint64_t kind;
    TRY(target_read_unsigned(clr->target, address, sizeof(uint8_t), &kind));
    type->is_passing = true;
    if (kind == ECMA_FUNCTION_POINTER) {
        type->kind = ECMA_POINTER;
        type->name = type->layout_name = "FNPTR";
        return NULL;
    }
    if (kind != ECMA_POINTER && kind != ECMA_BY_REFERENCE) {
        type->kind = ECMA_TYPE_VARIABLE;
        type->name = type->layout_name = "T";
        type->is_open = true;
        return NULL;
    }
    uint64_t handle;
    struct clr_type *element;
    TRY(layout_read_word(&clr->layout, CLR_DESCRIPTION_ARGUMENT, address, &handle));
    TRY(read_handle(clr, handle, depth + 1, &element));
    return clr_type_derive(clr, element, (enum ecma_element)kind, 0, type);
}

static struct error *read_arguments(struct coreclr *clr, const struct clr_table *table,
                                    unsigned depth, struct clr_type *type)
{
    uint64_t handles;
    uint64_t count;
    TRY(clr_table_arguments(clr, table, &handles, &count));
    if (count > MOST_ARGUMENTS)
        return clr_type_malformed();
    type->arguments = ALLOCATED(arena_new(&clr->arena, struct clr_type *, count));
    type->argument_count = count;
    for (size_t i = 0; i < count; i++) {
        uint64_t handle;
        TRY(target_read_word(clr->target, handles + i * sizeof(handle), &handle));
        TRY(read_handle(clr, handle, depth + 1, &type->arguments[i]));
    }
    return NULL;
}

static struct error *name_continuation(struct coreclr *clr, const struct clr_table *table,
                                       struct clr_type *type)
{
    struct heap_type shape = {.id = table->address};
    AUTO_TEXT struct text name = {0};
    TRY(clr_table_describe(clr, &clr->arena, &shape));
    dotnet_append_continuation_name(&shape, &name);
    type->kind = ECMA_CLASS;
    type->layout_name = CANONICAL_CLASS;
    type->name = ALLOCATED(text_keep(&name, &clr->arena));
    type->has_fields = true;
    return NULL;
}

static struct error *read_table(struct coreclr *clr, uint64_t address, unsigned depth,
                                struct clr_type *type)
{
    struct clr_table table;
    uint64_t word;
    TRY(clr_table_read(clr, address, &table));
    type->table = address;
    type->is_passing = table.is_collectible;
    if (address == clr->free_type) {
        type->name = "Free";
        return NULL;
    }
    if (table.is_continuation)
        return name_continuation(clr, &table, type);
    if (table.is_array) {
        struct clr_type *element;
        TRY(layout_read_word(&clr->layout, CLR_TYPE_ARGUMENTS, address, &word));
        TRY(read_handle(clr, word, depth + 1, &element));
        return clr_type_derive(clr, element, ECMA_ARRAY,
                               table.is_vector ? 0 : clr_table_rank(&table), type);
    }
    TRY(layout_read(&clr->layout, CLR_CLASS_ELEMENT, table.class, sizeof(uint8_t), &word));
    type->kind = clr_primitive((enum ecma_element)word) ? (enum ecma_element)word : ECMA_VALUE_TYPE;
    if (!table.is_value_type)
        type->kind = ECMA_CLASS;
    type->row = table.row;
    TRY(clr_table_module(clr, &table, &word));
    TRY(assembly_open(clr, word, &type->assembly));
    if (table.is_generic)
        TRY(read_arguments(clr, &table, depth, type));
    return clr_type_name_by_token(clr, &type->assembly->metadata,
                                  (struct ecma_token){ECMA_TYPE, table.row}, type);
}

static struct error *read_handle(struct coreclr *clr, uint64_t handle, unsigned depth,
                                 struct clr_type **result)
{
    *result = clr_cache_get(&clr->types, handle);
    if (*result)
        return NULL;
    if (depth > DEEPEST_TYPE)
        return clr_type_malformed();
    struct clr_type type = {0};
    if (handle & IS_DESCRIPTION)
        TRY(read_description(clr, handle - IS_DESCRIPTION, depth, &type));
    else
        TRY(read_table(clr, handle, depth, &type));
    *result = ALLOCATED(arena_copy(&clr->arena, &type, 1, sizeof(type)));
    return clr_cache_put(&clr->types, handle, *result, type.is_passing || !type.name);
}

struct error *clr_type_of_handle(struct coreclr *clr, uint64_t handle, struct clr_type **result)
{
    return read_handle(clr, handle, 0, result);
}

// Several assemblies may define a name.
struct namesake {
    struct clr_type *type;
    struct namesake *next;
};

static struct error *index_value_type(void *context, uint64_t address)
{
    struct coreclr *clr = context;
    struct clr_table table;
    struct clr_type *type = NULL;
    if (!error_consume(clr_table_read(clr, address, &table)) && table.is_value_type)
        TRY(error_keep_fatal(clr_type_of_handle(clr, address, &type)));
    if (!type || !type->layout_name)
        return NULL;
    struct namesake *first = map_get_name(&clr->value_types, type->layout_name);
    for (const struct namesake *known = first; known; known = known->next) {
        if (known->type->assembly == type->assembly)
            return NULL;
    }
    struct namesake added = {type, first};
    return map_put_name(&clr->value_types, type->layout_name,
                        ALLOCATED(arena_copy(&clr->arena, &added, 1, sizeof(added))));
}

struct error *clr_type_find_loaded(struct coreclr *clr, struct clr_type *type,
                                   struct clr_type **loaded)
{
    *loaded = type->table ? type : NULL;
    if (type->table || !type->layout_name)
        return NULL;
    if (type->assembly && type->argument_count == 0) {
        uint64_t table;
        TRY(assembly_look_up(clr, type->assembly->address, CLR_MODULE_TYPES, type->row, &table));
        return table ? clr_type_of_handle(clr, table, loaded) : NULL;
    }
    if (clr->value_types.count == 0) {
        struct error *error = assemblies_each_type(clr, index_value_type, clr);
        if (error) {
            map_deinit(&clr->value_types);
            return error;
        }
    }
    // Where the definition is not known, only a name that one assembly has will do.
    const struct namesake *first = map_get_name(&clr->value_types, type->layout_name);
    for (const struct namesake *each = first; each; each = each->next) {
        if (type->assembly ? each->type->assembly->address == type->assembly->address
                           : !first->next)
            *loaded = each->type;
    }
    return NULL;
}
