// This file finds globals, constants and enumerators by their names, and reads them.

#include "core/formats/pdb/reader.h"

struct pdb_variable {
    struct variable variable; // It is first, so that its pointer can be cast to a pdb_variable.
    struct pdb_data *data;
    struct pdb_symbol symbol;
};

struct error *pdb_symbol_value(struct pdb_data *data, const struct pdb_symbol *symbol,
                               struct value *value)
{
    const struct type *type;
    TRY(pdb_convert_type(data, symbol->type, &type));
    *value = value_unknown(type);
    if (pdb_is_thread_data(symbol->kind))
        return error_create(ERROR_UNSUPPORTED, "%s is thread-local, which coredig does not read",
                            symbol->name);
    if (symbol->address)
        *value = value_at(type, data->image->bias + symbol->address);
    else if (symbol->kind == S_CONSTANT && (type_is_integral(type) || type_is_address(type)))
        *value = value_of_bits(type, symbol->number);
    return NULL;
}

static struct error *read_variable(const struct variable *variable, struct value *value)
{
    const struct pdb_variable *source = (const struct pdb_variable *)variable;
    return pdb_symbol_value(source->data, &source->symbol, value);
}

static struct error *make_variable(struct pdb_data *data, const struct pdb_symbol *symbol,
                                   const struct variable **result)
{
    *result = map_get(&data->variables, (uintptr_t)symbol->name);
    if (*result)
        return NULL;
    struct pdb_variable *made = ALLOCATED(arena_new(&data->arena, struct pdb_variable, 1));
    *made = (struct pdb_variable){{.name = symbol->name, .read = read_variable}, data, *symbol};
    size_t scope_length = pdb_scope_length(symbol->name);
    if (scope_length > 0)
        made->variable.scope = ALLOCATED(arena_substring(&data->arena, symbol->name, scope_length));
    *result = &made->variable;
    return map_put(&data->variables, (uintptr_t)symbol->name, made);
}

// Of namesakes, one that the linker kept beats a constant, and an external one a file's own. The
// records of assembly code have no types, and are left to the table of symbols.
static int rank(const struct pdb_symbol *symbol)
{
    if (!symbol->name || symbol->kind == S_UDT || !symbol->type)
        return 0;
    if (symbol->kind == S_CONSTANT)
        return 2;
    return !symbol->address ? 1 : symbol->kind == S_GDATA32 ? 4 : 3;
}

static struct error *keep_best(void *context, const struct pdb_symbol *symbol)
{
    struct pdb_symbol *best = context;
    if (rank(symbol) > rank(best))
        *best = *symbol;
    return NULL;
}

struct error *pdb_find_global(struct pdb_data *data, const char *name,
                              const struct variable **result)
{
    struct pdb_symbol best = {0};
    *result = NULL;
    TRY(pdb_each_global_named(data->file, name, keep_best, &best));
    return best.name ? make_variable(data, &best, result) : NULL;
}

struct listing {
    struct pdb_data *data;
    variable_visitor *visit;
    void *context;
    struct map seen; // Its keys are addresses, since a global may have several records.
};

static void listing_deinit(struct listing *listing)
{
    map_deinit(&listing->seen);
}

static struct error *visit_located(void *context, const struct pdb_symbol *symbol)
{
    struct listing *listing = context;
    const char *seen = map_get(&listing->seen, symbol->address);
    if (!pdb_is_data(symbol->kind) || !symbol->address || !symbol->type ||
        (seen && string_equal(seen, symbol->name)))
        return NULL;
    const struct variable *variable;
    TRY(map_put(&listing->seen, symbol->address, (void *)symbol->name));
    TRY(make_variable(listing->data, symbol, &variable));
    return listing->visit(listing->context, variable);
}

struct error *pdb_each_variable(struct debug_data *data, variable_visitor *visit, void *context)
{
    CLEANUP(listing_deinit) struct listing listing = {(struct pdb_data *)data, visit, context, {0}};
    return pdb_each_global(listing.data->file, visit_located, &listing);
}

struct enumerator_search {
    const char *name;
    bool is_found;
    uint64_t value;
};

static struct error *match_enumerator(void *context, const struct pdb_field *field)
{
    struct enumerator_search *search = context;
    if (field->kind == LF_ENUMERATE && string_equal(field->name, search->name))
        *search = (struct enumerator_search){search->name, true, field->number};
    return NULL;
}

// CodeView does not say which enums are scoped, so an enumerator is found both within its enum and
// beside it.
static bool may_have(const char *enum_name, const char *name, size_t scope_length)
{
    return strncmp(enum_name, name, scope_length) == 0 &&
           (!enum_name[scope_length] || pdb_scope_length(enum_name) == scope_length);
}

struct error *pdb_find_enumerator(struct pdb_data *data, const char *name,
                                  const struct variable **result)
{
    struct pdb_file *file = data->file;
    *result = map_get_name(&data->enumerators, name);
    TRY(pdb_index_type_names(file));
    size_t scope_length = pdb_scope_length(name);
    struct enumerator_search search = {.name = name + scope_length + (scope_length ? 2 : 0)};
    for (uint32_t i = 0; !*result && i < file->types.offsets.count; i++) {
        struct codeview_record record;
        struct pdb_tag tag;
        TRY(pdb_type_record(file, file->types.first + i, &record));
        if (record.kind != LF_ENUM || !pdb_read_tag(record, &tag) ||
            !may_have(tag.name, name, scope_length))
            continue;
        TRY(progress_check(data->image->progress));
        TRY(pdb_each_field(file, tag.fields, match_enumerator, &search));
        if (!search.is_found)
            continue;
        struct pdb_symbol symbol = {S_CONSTANT, ALLOCATED(arena_string(&data->arena, name)),
                                    file->types.first + i, 0, search.value};
        TRY(make_variable(data, &symbol, result));
        TRY(map_put_name(&data->enumerators, symbol.name, (void *)*result));
    }
    return NULL;
}
