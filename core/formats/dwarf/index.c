// This file indexes a module's types and globals by qualified name.

#include "core/formats/dwarf/reader.h"

struct indexer {
    struct debug_info *info;
    struct progress *progress;
    struct text scratch;
    Dwarf_Off reported;
    VECTOR(Dwarf_Die) definitions; // These define variables declared elsewhere, perhaps further on.
};

static void indexer_deinit(struct indexer *indexer)
{
    text_deinit(&indexer->scratch);
    vector_deinit(&indexer->definitions);
}

static void forget_index(struct debug_info *info)
{
    map_deinit(&info->named_by_die);
    map_deinit(&info->types_by_name);
    map_deinit(&info->variables_by_name);
    vector_deinit(&info->located_variables);
}

void debug_info_destroy(struct debug_data *data)
{
    struct debug_info *info = debug_info_of(data);
    forget_index(info);
    code_ranges *functions;
    for (size_t place = 0; (functions = map_next(&info->functions_by_unit, &place));)
        vector_deinit(functions);
    map_deinit(&info->functions_by_unit);
    map_deinit(&info->converted_types);
    vector_deinit(&info->units);
    arena_deinit(&info->arena);
    dwarf_end(info->dwarf);
    dwarf_end(info->supplement);
    free(info);
}

struct error *debug_info_look_up(const struct map *map, const char *name, struct named_die **result)
{
    AUTO_TEXT struct text normal = {0};
    type_name_normalise(name, &normal);
    *result = map_get_name(map, text_string(&normal));
    return text_check(&normal);
}

static struct error *publish(struct indexer *indexer, struct map *map, struct named_die *named,
                             bool replace)
{
    const char *key = named->names.name;
    if (strchr(key, ' ')) {
        text_truncate(&indexer->scratch, 0);
        type_name_normalise(key, &indexer->scratch);
        key = ALLOCATED(text_keep(&indexer->scratch, &indexer->info->arena));
    }
    return replace || !map_get_name(map, key) ? map_put_name(map, key, named) : NULL;
}

static struct error *name_die(struct indexer *indexer, Dwarf_Die *die, const char *name,
                              struct named_die *scope, struct named_die **result)
{
    struct debug_info *info = indexer->info;
    struct named_die *named = ALLOCATED(arena_new(&info->arena, struct named_die, 1));
    *named = (struct named_die){.names = {.name = name,
                                          .read = debug_info_read_variable,
                                          .locate = debug_info_locate_variable},
                                .die = *die,
                                .info = info,
                                .parent = scope};
    if (scope) {
        text_truncate(&indexer->scratch, 0);
        text_append(&indexer->scratch, scope->names.name);
        text_append(&indexer->scratch, "::");
        text_append(&indexer->scratch, name);
        named->names.name = ALLOCATED(text_keep(&indexer->scratch, &info->arena));
        named->names.scope = scope->names.name;
    }
    *result = named;
    return map_put(&info->named_by_die, die_key(die), named);
}

static struct error *publish_variable(struct indexer *indexer, struct named_die *named)
{
    bool located = dwarf_hasattr(&named->die, DW_AT_location);
    if (located)
        TRY(vector_push(&indexer->info->located_variables, named));
    if (!located && !dwarf_hasattr(&named->die, DW_AT_const_value))
        return NULL;
    return publish(indexer, &indexer->info->variables_by_name, named, false);
}

static struct error *index_variable(struct indexer *indexer, Dwarf_Die *die,
                                    struct named_die *scope)
{
    if (dwarf_hasattr(die, DW_AT_specification))
        return vector_push(&indexer->definitions, *die);
    const char *name = dwarf_diename(die);
    if (!name)
        return NULL;
    struct named_die *named;
    TRY(name_die(indexer, die, name, scope, &named));
    return publish_variable(indexer, named);
}

static struct error *index_definitions(struct indexer *indexer)
{
    struct debug_info *info = indexer->info;
    vector_each (definition, &indexer->definitions) {
        Dwarf_Die declaration;
        if (!die_reference(definition, DW_AT_specification, &declaration))
            continue;
        const struct named_die *declared = map_get(&info->named_by_die, die_key(&declaration));
        if (!declared)
            continue;
        struct named_die *named = ALLOCATED(arena_copy(&info->arena, declared, 1, sizeof(*named)));
        named->die = *definition;
        TRY(publish_variable(indexer, named));
    }
    return NULL;
}

static struct error *index_enumerators(struct indexer *indexer, struct named_die *enumeration)
{
    bool scoped = dwarf_hasattr(&enumeration->die, DW_AT_enum_class);
    Dwarf_Die child;
    die_each_child (child, &enumeration->die) {
        const char *name = dwarf_diename(&child);
        if (!name)
            continue;
        struct named_die *named;
        TRY(name_die(indexer, &child, name, scoped ? enumeration : enumeration->parent, &named));
        named->parent = enumeration;
        TRY(publish_variable(indexer, named));
    }
    return NULL;
}

static struct error *index_scope(struct indexer *indexer, Dwarf_Die *parent,
                                 struct named_die *scope, unsigned depth);

static struct error *index_type(struct indexer *indexer, Dwarf_Die *die, struct named_die *scope,
                                unsigned depth)
{
    const char *name = dwarf_diename(die);
    bool is_enum = dwarf_tag(die) == DW_TAG_enumeration_type;
    if (!name && !is_enum)
        return NULL;
    struct named_die *named;
    TRY(name_die(indexer, die, name ? name : "(anonymous enum)", scope, &named));

    // Of namesakes, an enum beats the class that ILC also emits for it, and a definition beats a
    // typedef such as C's `typedef struct node node`.
    struct map *types = &indexer->info->types_by_name;
    struct named_die *earlier = map_get_name(types, named->names.name);
    int earlier_tag = earlier ? dwarf_tag(&earlier->die) : 0;
    bool replace = earlier_tag != dwarf_tag(die) && (is_enum || earlier_tag == DW_TAG_typedef);
    if (name && !dwarf_hasattr(die, DW_AT_declaration))
        TRY(publish(indexer, types, named, replace));
    return is_enum ? index_enumerators(indexer, named)
                   : index_scope(indexer, die, named, depth + 1);
}

static struct error *index_die(struct indexer *indexer, Dwarf_Die *die, struct named_die *scope,
                               unsigned depth)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_namespace:
        if (dwarf_diename(die))
            TRY(name_die(indexer, die, dwarf_diename(die), scope, &scope));
        return index_scope(indexer, die, scope, depth + 1);
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_typedef:
        return index_type(indexer, die, scope, depth);
    case DW_TAG_member:
        return dwarf_hasattr(die, DW_AT_declaration) ? index_variable(indexer, die, scope) : NULL;
    case DW_TAG_variable:
        return index_variable(indexer, die, scope);
    default:
        return NULL;
    }
}

static struct error *index_scope(struct indexer *indexer, Dwarf_Die *parent,
                                 struct named_die *scope, unsigned depth)
{
    if (depth > DEEPEST_TYPE)
        return NULL;
    Dwarf_Die child;
    die_each_child (child, parent) {
        TRY(index_die(indexer, &child, scope, depth));
        Dwarf_Off offset = dwarf_dieoffset(&child);
        if (offset > indexer->reported + 256 * KIB) {
            TRY(progress_advance(indexer->progress, offset - indexer->reported));
            indexer->reported = offset;
        }
    }
    return NULL;
}

static uint64_t size_of_units(Dwarf *dwarf)
{
    Dwarf_Off offset = 0;
    Dwarf_Off next;
    while (dwarf_nextcu(dwarf, offset, &next, NULL, NULL, NULL, NULL) == 0)
        offset = next;
    return offset;
}

static struct error *build_index(struct debug_info *info)
{
    AUTO_PROGRESS struct progress *progress =
        progress_begin(info->image->progress, "indexing types", size_of_units(info->dwarf));
    CLEANUP(indexer_deinit) struct indexer indexer = {.info = info, .progress = progress};
    Dwarf *files[] = {info->dwarf, info->supplement};
    array_each (file, files) {
        Dwarf_CU *unit = NULL;
        Dwarf_Die root;
        indexer.reported = 0;
        while (*file && dwarf_get_units(*file, unit, &unit, NULL, NULL, &root, NULL) == 0) {
            if (root.addr)
                TRY(index_scope(&indexer, &root, NULL, 0));
        }
    }
    return index_definitions(&indexer);
}

struct error *debug_info_index(struct debug_info *info)
{
    if (info->indexed)
        return NULL;
    struct error *error = build_index(info);
    info->indexed = !error;
    if (error)
        forget_index(info);
    return error;
}

struct error *debug_info_each_type_name(struct debug_data *data, name_visitor *visit, void *context)
{
    struct debug_info *info = debug_info_of(data);
    TRY(debug_info_index(info));
    const struct named_die *named;
    for (size_t place = 0; (named = map_next(&info->types_by_name, &place));)
        TRY(visit(context, named->names.name));
    return NULL;
}
