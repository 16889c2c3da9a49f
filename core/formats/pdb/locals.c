// This file lists the arguments and the variables that are in scope in a frame.

#include "core/formats/pdb/locations.h"
#include "core/formats/pdb/scopes.h"

enum {
    LOCAL_IS_ARGUMENT = 1,
    LOCAL_IS_ARTIFICIAL = 4,
    MODIFIER_CONST = 1,
};

struct listing {
    struct pdb_frame frame;
    local_visitor *visit;
    void *context;
};

// This is what any record of a local variable says.
struct declaration {
    struct codeview_record record;
    struct pdb_symbol symbol;
    uint16_t flags;
    uint16_t register_number;
    uint32_t offset;
};

static bool read_declaration(const struct pdb_file *file, struct codeview_record record,
                             struct declaration *declaration)
{
    *declaration = (struct declaration){.record = record, .symbol.kind = record.kind};
    if (pdb_is_data(record.kind) || pdb_is_thread_data(record.kind) || record.kind == S_CONSTANT)
        return pdb_read_symbol(file, record, &declaration->symbol) && declaration->symbol.type;
    if (record.kind != S_LOCAL && record.kind != S_REGREL32 && record.kind != S_REGISTER)
        return false;
    if (record.kind == S_REGREL32)
        declaration->offset = take_u32(&record.body);
    declaration->symbol.type = take_u32(&record.body);
    if (record.kind == S_LOCAL)
        declaration->flags = take_u16(&record.body);
    else
        declaration->register_number = take_u16(&record.body);
    declaration->symbol.name = take_name(&record.body);
    return declaration->symbol.name[0];
}

// clang describes a variable as a constant if it is one anywhere, as a sum is before its loop. So
// the value counts only if the type says that it never changes.
static struct error *read_constant(struct pdb_data *data, const struct pdb_symbol *symbol,
                                   struct value *value)
{
    struct codeview_record type = {0};
    if (symbol->type >= FIRST_TYPE_INDEX)
        TRY(pdb_type_record(data->file, symbol->type, &type));
    take_u32(&type.body);
    bool is_const = type.kind == LF_MODIFIER && (take_u16(&type.body) & MODIFIER_CONST);
    return is_const ? pdb_symbol_value(data, symbol, value) : NULL;
}

static struct error *read_value(const struct pdb_frame *frame, const struct declaration *variable,
                                bool is_argument, struct value *value)
{
    switch (variable->record.kind) {
    case S_LOCAL:
        return pdb_read_ranged(frame, variable->record, is_argument, value);
    case S_REGREL32:
        // Optimised code need not store an argument in the slot that its caller has made for it.
        if (!is_argument || !frame->is_optimised)
            pdb_read_relative(frame, variable->register_number, variable->offset, value);
        return NULL;
    case S_REGISTER:
        // The register holds the variable at some time, and nothing says when.
        return NULL;
    case S_CONSTANT:
        return read_constant(frame->data, &variable->symbol, value);
    default:
        return pdb_symbol_value(frame->data, &variable->symbol, value);
    }
}

static struct error *visit_variable(const struct listing *listing,
                                    const struct declaration *variable, bool is_argument)
{
    const struct type *type;
    TRY(pdb_convert_type(listing->frame.data, variable->symbol.type, &type));
    // clang puts the function's name before that of a static variable.
    const char *name = variable->symbol.name;
    size_t scope = pdb_is_data(variable->symbol.kind) ? pdb_scope_length(name) : 0;
    struct local local = {scope ? name + scope + strlen("::") : name, is_argument,
                          value_unknown(type), NULL};
    AUTO_ERROR struct error *error =
        read_value(&listing->frame, variable, is_argument, &local.value);
    if (error_is_fatal(error))
        return TAKE(error);
    local.problem = error ? error->message : NULL;
    return listing->visit(listing->context, &local);
}

// Only an S_LOCAL says whether it is an argument. Of the older records, the first so many are.
static struct error *count_arguments(struct pdb_file *file, struct codeview_record scope,
                                     uint64_t *count)
{
    struct pdb_symbol function;
    struct codeview_record type;
    struct codeview_record list;
    *count = 0;
    if (!pdb_read_symbol(file, scope, &function) || function.type < FIRST_TYPE_INDEX)
        return NULL;
    TRY(pdb_type_record(file, function.type, &type));
    if (type.kind != LF_PROCEDURE && type.kind != LF_MFUNCTION)
        return NULL;
    take_u32(&type.body);
    if (type.kind == LF_MFUNCTION) {
        take_u32(&type.body);
        *count += take_u32(&type.body) != 0;
    }
    take_u32(&type.body);
    TRY(pdb_type_record(file, take_u32(&type.body), &list));
    // The "..." of a variadic function has the type 0.
    for (uint32_t left = take_u32(&list.body); left > 0 && cursor_has_more(&list.body); left--)
        *count += take_u32(&list.body) != 0;
    return NULL;
}

// Microsoft's compiler describes a variable of optimised code twice, and only its S_LOCAL is right.
static struct error *visit_scope(const struct listing *listing, struct codeview_record scope,
                                 bool wants_arguments)
{
    struct pdb_file *file = listing->frame.data->file;
    AUTO_MAP struct map ranged = {0};
    struct declaration variable;
    pdb_each_child (child, listing->frame.symbols, scope) {
        if (child.kind == S_LOCAL && read_declaration(file, child, &variable))
            TRY(map_put_name(&ranged, variable.symbol.name, file));
    }
    uint64_t arguments_left;
    TRY(count_arguments(file, scope, &arguments_left));
    pdb_each_child (child, listing->frame.symbols, scope) {
        if (!read_declaration(file, child, &variable))
            continue;
        bool is_older = child.kind == S_REGREL32 || child.kind == S_REGISTER;
        // The place for a result is passed as an argument that the function's type leaves out.
        bool is_artificial = (variable.flags & LOCAL_IS_ARTIFICIAL) ||
                             string_starts_with(variable.symbol.name, "__$");
        bool is_counted = is_older && !is_artificial && arguments_left > 0;
        bool is_argument = is_counted || (variable.flags & LOCAL_IS_ARGUMENT);
        arguments_left -= is_counted;
        if (is_argument == wants_arguments && (is_argument || !is_artificial) &&
            !(is_older && map_get_name(&ranged, variable.symbol.name)))
            TRY(visit_variable(listing, &variable, is_argument));
    }
    return NULL;
}

static bool enter_block(const struct pdb_frame *frame, struct codeview_record scope,
                        struct codeview_record *block)
{
    pdb_each_child (child, frame->symbols, scope) {
        struct cursor body = child.body;
        cursor_take(&body, 2 * sizeof(uint32_t));
        uint32_t size = take_u32(&body);
        if (child.kind == S_BLOCK32 &&
            frame->address - pdb_take_address(frame->data->file, &body) < size) {
            *block = child;
            return true;
        }
    }
    return false;
}

struct error *pdb_each_local(const struct code_frame *frame, size_t inlined, local_visitor *visit,
                             void *context)
{
    struct pdb_data *data = (struct pdb_data *)frame->data;
    struct pdb_file *file = data->file;
    struct pdb_scopes scopes;
    uint64_t address = frame->address - frame->is_return_address - data->image->bias;
    if (pdb_file_lack(file))
        return error_create(ERROR_NOT_FOUND, "%s %s", file->msf.path, pdb_file_lack(file));
    TRY(pdb_find_scopes(file, address, &scopes));
    if (inlined >= scopes.count)
        return error_create(ERROR_NOT_FOUND, "the PDB of %s does not describe this function",
                            data->image->name);
    struct listing listing = {{.data = data,
                               .registers = frame->registers,
                               .symbols = scopes.unit->symbols,
                               .address = address},
                              visit,
                              context};
    pdb_frame_describe(&listing.frame, scopes.all[0].record, scopes.code.chunk == 0,
                       frame->is_return_address);

    struct codeview_record blocks[DEEPEST_TYPE] = {scopes.all[scopes.count - 1 - inlined].record};
    size_t depth = 1;
    while (depth < DEEPEST_TYPE && enter_block(&listing.frame, blocks[depth - 1], &blocks[depth]))
        depth++;
    TRY(visit_scope(&listing, blocks[0], true));
    while (depth-- > 0)
        TRY(visit_scope(&listing, blocks[depth], false));
    return NULL;
}
