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
    if (!symbol->name || symbol->kind == S_UDT || pdb_is_function(symbol->kind) || !symbol->type)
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
    TRY(pdb_each_global(data->file, name, keep_best, &best));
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
    if (listing.data->file->is_fastlink)
        return NULL;
    return pdb_each_global(listing.data->file, NULL, visit_located, &listing);
}

// These are the enumerators that have one name, apart from its scope.
struct known_enumerator {
    struct pdb_symbol symbol;
    const char *enum_name;
    struct known_enumerator *next;
};

struct enum_reading {
    struct pdb_data *data;
    uint32_t index;
    const char *name;
    uint64_t count;
};

// Each enumerator has bytes of its own in the file, unless damage has made enums share their lists.
static struct error *add_enumerator(void *context, const struct pdb_field *field)
{
    struct enum_reading *reading = context;
    struct pdb_data *data = reading->data;
    if (++reading->count > data->file->types.records.size)
        return msf_damaged(&data->file->msf, "its enums");
    if (field->kind != LF_ENUMERATE)
        return NULL;
    struct known_enumerator *known = ALLOCATED(arena_new(&data->arena, struct known_enumerator, 1));
    *known = (struct known_enumerator){{S_CONSTANT, field->name, reading->index, 0, field->number},
                                       reading->name,
                                       map_get_name(&data->enumerators, field->name)};
    return map_put_name(&data->enumerators, field->name, known);
}

static struct error *index_enumerators(struct pdb_data *data)
{
    struct enum_reading reading = {.data = data};
    const struct pdb_namesake *namesake;
    TRY(pdb_index_type_names(data->file));
    map_deinit(&data->enumerators);
    for (size_t place = 0; (namesake = map_next(&data->file->types_by_name, &place));) {
        struct codeview_record record;
        struct pdb_tag tag;
        TRY(pdb_type_record(data->file, namesake->index, &record));
        reading.index = namesake->index;
        reading.name = namesake->name;
        if (record.kind == LF_ENUM && pdb_read_tag(record, &tag))
            TRY(pdb_each_field(data->file, tag.fields, add_enumerator, &reading));
    }
    data->has_enumerators = true;
    return NULL;
}

// CodeView does not say which enums are scoped, so an enumerator is found both within its enum and
// beside it. A name that then has two values is left unknown.
struct error *pdb_find_enumerator(struct pdb_data *data, const char *name,
                                  const struct variable **result)
{
    *result = NULL;
    if (!data->has_enumerators)
        TRY(index_enumerators(data));
    size_t length = pdb_scope_length(name);
    const char *last = length ? name + length + strlen("::") : name;
    const struct pdb_symbol *found = NULL;
    for (const struct known_enumerator *known = map_get_name(&data->enumerators, last); known;
         known = known->next) {
        if (strncmp(known->enum_name, name, length) != 0 ||
            (known->enum_name[length] && pdb_scope_length(known->enum_name) != length))
            continue;
        if (found && found->number != known->symbol.number)
            return NULL;
        found = &known->symbol;
    }
    if (!found)
        return NULL;
    struct pdb_symbol qualified = *found;
    qualified.name = ALLOCATED(arena_string(&data->arena, name));
    return make_variable(data, &qualified, result);
}
