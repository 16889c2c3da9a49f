#include "runtimes/dotnet/coreclr/types/signatures.h"

struct signature_reader {
    struct coreclr *clr;
    const struct signature_scope *scope;
    struct cursor *cursor;
};

static struct error *take_type(const struct signature_reader *reader, unsigned depth,
                               struct clr_type **result);

// The runtime remembers which type a reference stands for, once it has needed to know.
static struct error *find_definition(const struct signature_reader *reader, struct ecma_token token,
                                     struct clr_type *type)
{
    if (token.table == ECMA_TYPE) {
        type->assembly = reader->scope->assembly;
        type->row = token.row;
        return NULL;
    }
    uint64_t handle;
    struct clr_type *referred;
    TRY(assembly_look_up(reader->clr, reader->scope->assembly->address, CLR_MODULE_TYPE_REFERENCES,
                         token.row, &handle));
    if (!handle)
        return NULL;
    TRY(clr_type_of_handle(reader->clr, handle, &referred));
    type->assembly = referred->assembly;
    type->row = referred->row;
    return NULL;
}

static struct error *take_named(const struct signature_reader *reader, bool is_instantiation,
                                unsigned depth, struct clr_type *type)
{
    if (is_instantiation)
        type->kind = (enum ecma_element)cursor_unsigned(reader->cursor, 1);
    struct ecma_token token = ecma_take_type_token(reader->cursor);
    size_t count = is_instantiation ? ecma_take_number(reader->cursor) : 0;
    if (count > MOST_ARGUMENTS)
        return clr_type_malformed();
    type->arguments = ALLOCATED(arena_new(&reader->clr->arena, struct clr_type *, count));
    type->argument_count = count;
    for (size_t i = 0; i < count; i++)
        TRY(take_type(reader, depth + 1, &type->arguments[i]));
    if (type->kind == ECMA_VALUE_TYPE)
        TRY(error_keep_fatal(find_definition(reader, token, type)));
    return clr_type_name_by_token(reader->clr, &reader->scope->assembly->metadata, token, type);
}

static struct error *take_derived(const struct signature_reader *reader, unsigned depth,
                                  struct clr_type *type)
{
    struct clr_type *element;
    TRY(take_type(reader, depth + 1, &element));
    unsigned rank = type->kind == ECMA_ARRAY ? ecma_take_number(reader->cursor) : 0;
    // An array's rank is followed by a list of its sizes, and then by one of its lower bounds.
    for (unsigned list = 0; type->kind == ECMA_ARRAY && list < 2; list++) {
        for (uint64_t left = min_u64(ecma_take_number(reader->cursor), MOST_DIMENSIONS); left;
             left--)
            ecma_take_number(reader->cursor);
    }
    return clr_type_derive(reader->clr, element, type->kind, rank, type);
}

static struct error *take_function_pointer(const struct signature_reader *reader, unsigned depth,
                                           struct clr_type *type)
{
    cursor_take(reader->cursor, 1); // This skips the calling convention.
    size_t parameters = min_u64(ecma_take_number(reader->cursor), MOST_ARGUMENTS);
    for (size_t i = 0; i <= parameters; i++) {
        struct clr_type *ignored;
        TRY(take_type(reader, depth + 1, &ignored));
    }
    *type = (struct clr_type){.kind = ECMA_POINTER, .name = "FNPTR", .layout_name = "FNPTR"};
    return NULL;
}

static struct error *take_variable(const struct signature_reader *reader, bool is_of_method,
                                   struct clr_type **result)
{
    const struct signature_scope *scope = reader->scope;
    uint32_t index = ecma_take_number(reader->cursor);
    if (index >= (is_of_method ? scope->method_argument_count : scope->owner->argument_count))
        return clr_type_malformed();
    *result = is_of_method ? scope->method_arguments[index] : scope->owner->arguments[index];
    return NULL;
}

static void name_built_in(struct clr_type *type)
{
    const struct type *primitive = clr_primitive(type->kind);
    if (primitive || type->kind == ECMA_VOID) {
        type->name = type->layout_name = primitive ? primitive->name : "System.Void";
    } else if (type->kind == ECMA_STRING || type->kind == ECMA_OBJECT) {
        type->name = type->kind == ECMA_STRING ? "System.String" : "System.Object";
        type->layout_name = CANONICAL_CLASS;
        type->kind = ECMA_CLASS;
    } else if (type->kind == ECMA_TYPED_REFERENCE) {
        type->name = type->layout_name = "System.TypedReference";
        type->kind = ECMA_VALUE_TYPE;
    }
}

static struct error *take_type(const struct signature_reader *reader, unsigned depth,
                               struct clr_type **result)
{
    enum ecma_element kind = (enum ecma_element)cursor_unsigned(reader->cursor, 1);
    if (depth > DEEPEST_TYPE || reader->cursor->overrun)
        return clr_type_malformed();
    if (kind == ECMA_REQUIRED_MODIFIER || kind == ECMA_OPTIONAL_MODIFIER) {
        ecma_take_type_token(reader->cursor);
        return take_type(reader, depth + 1, result);
    }
    if (kind == ECMA_TYPE_VARIABLE || kind == ECMA_METHOD_VARIABLE)
        return take_variable(reader, kind == ECMA_METHOD_VARIABLE, result);
    struct clr_type *type = *result = ALLOCATED(arena_new(&reader->clr->arena, struct clr_type, 1));
    type->kind = kind;
    if (kind == ECMA_CLASS || kind == ECMA_VALUE_TYPE || kind == ECMA_INSTANTIATION)
        return take_named(reader, kind == ECMA_INSTANTIATION, depth, type);
    if (kind == ECMA_ARRAY || kind == ECMA_VECTOR || kind == ECMA_POINTER ||
        kind == ECMA_BY_REFERENCE)
        return take_derived(reader, depth, type);
    if (kind == ECMA_FUNCTION_POINTER)
        return take_function_pointer(reader, depth, type);
    name_built_in(type);
    return NULL;
}

struct error *clr_type_of_signature(struct coreclr *clr, const struct signature_scope *scope,
                                    struct cursor *signature, struct clr_type **result)
{
    return take_type(&(struct signature_reader){clr, scope, signature}, 0, result);
}
