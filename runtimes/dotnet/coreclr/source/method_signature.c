#include "runtimes/dotnet/coreclr/source/method_signature.h"

#include "runtimes/dotnet/coreclr/code/method_names.h"
#include "runtimes/dotnet/coreclr/source/rows.h"

// These are the columns that are read.
enum {
    METHOD_BODY = 0,
    METHOD_SIGNATURE = 4,
    METHOD_PARAMETERS = 5,
    PARAMETER_NUMBER = 1,
    PARAMETER_NAME = 2,
    POINTER_TARGET = 0,
    SIGNATURE_BLOB = 0,
};

enum {
    // These are in the first byte of a signature.
    IS_GENERIC = 0x10,
    HAS_THIS = 0x20,

    // Only IL with a fat header has locals.
    HEADER_KIND_MASK = 3,
    HEADER_IS_FAT = 3,
    TOKEN_ROW_BITS = 24,
};

struct fat_header {
    uint16_t flags;
    uint16_t most_operands;
    uint32_t code_size;
    uint32_t locals;
};

static struct error *read_type_arguments(struct coreclr *clr, uint64_t method,
                                         struct signature_scope *scope)
{
    uint64_t handles;
    uint64_t count;
    TRY(layout_read_word(&clr->layout, CLR_METHOD_ARGUMENTS, method, &handles));
    TRY(layout_read(&clr->layout, CLR_METHOD_ARGUMENT_COUNT, method, sizeof(uint16_t), &count));
    if (count > MOST_ARGUMENTS)
        return clr_type_malformed();
    scope->method_arguments = ALLOCATED(arena_new(&clr->arena, struct clr_type *, count));
    scope->method_argument_count = count;
    for (size_t i = 0; i < count; i++) {
        uint64_t handle;
        TRY(target_read_word(clr->target, handles + i * sizeof(handle), &handle));
        TRY(clr_type_of_handle(clr, handle, &scope->method_arguments[i]));
    }
    return NULL;
}

static struct error *take_variable(struct coreclr *clr, const struct signature_scope *scope,
                                   struct cursor *cursor, struct method_variable *variable)
{
    variable->name = "";
    for (struct cursor ahead = *cursor;; *cursor = ahead) {
        uint64_t prefix = cursor_unsigned(&ahead, 1);
        variable->is_by_reference |= prefix == ECMA_BY_REFERENCE;
        if (prefix == ECMA_REQUIRED_MODIFIER || prefix == ECMA_OPTIONAL_MODIFIER)
            ecma_take_type_token(&ahead);
        else if (prefix != ECMA_BY_REFERENCE && prefix != ECMA_PINNED)
            return clr_type_of_signature(clr, scope, cursor, &variable->type);
    }
}

// The first `reserved` items are left for the caller to fill in.
static struct error *take_variables(struct coreclr *clr, const struct signature_scope *scope,
                                    struct cursor *cursor, size_t reserved, size_t count,
                                    struct method_variables *variables)
{
    if (count > min_u64(cursor->bytes.size, UINT16_MAX))
        return clr_type_malformed();
    struct method_variable *items =
        ALLOCATED(arena_new(&clr->arena, struct method_variable, reserved + count));
    for (size_t i = reserved; i < reserved + count; i++)
        TRY(take_variable(clr, scope, cursor, &items[i]));
    *variables = (struct method_variables){items, reserved + count};
    return NULL;
}

// A method's rows of parameters run up to the next method's, and the result's has the number 0.
static void name_parameters(const struct ecma *metadata, uint32_t method,
                            struct method_variable *parameters, size_t count)
{
    bool is_indirect = metadata->tables[ECMA_PARAMETER_POINTER].count > 0;
    uint32_t first = ecma_cell(metadata, ECMA_METHOD, method, METHOD_PARAMETERS);
    uint64_t end = first + count + 1;
    if (method < metadata->tables[ECMA_METHOD].count)
        end = min_u64(end, ecma_cell(metadata, ECMA_METHOD, method + 1, METHOD_PARAMETERS));
    for (uint64_t at = first; at < end; at++) {
        uint32_t row = (uint32_t)at;
        if (is_indirect)
            row = ecma_cell(metadata, ECMA_PARAMETER_POINTER, row, POINTER_TARGET);
        uint32_t number = ecma_cell(metadata, ECMA_PARAMETER, row, PARAMETER_NUMBER);
        if (number > 0 && number <= count)
            parameters[number - 1].name =
                ecma_string_cell(metadata, ECMA_PARAMETER, row, PARAMETER_NAME);
    }
}

// The list stays NULL if a type has no name.
static struct error *spell_parameters(struct coreclr *clr, const struct method_variable *parameters,
                                      size_t count, const char **list)
{
    AUTO_TEXT struct text text = {0};
    text_append_char(&text, '(');
    for (size_t i = 0; i < count; i++) {
        if (!parameters[i].type->name || text.length > UINT16_MAX)
            return NULL;
        text_format(&text, "%s%s%s", i > 0 ? ", " : "", parameters[i].type->name,
                    parameters[i].is_by_reference ? "&" : "");
    }
    text_append_char(&text, ')');
    *list = ALLOCATED(text_keep(&text, &clr->arena));
    return NULL;
}

static struct error *read_arguments(struct coreclr *clr, struct clr_type *owner,
                                    struct method_signature *signature)
{
    const struct ecma *metadata = &owner->assembly->metadata;
    struct cursor cursor =
        cursor_at(ecma_blob_cell(metadata, ECMA_METHOD, signature->row, METHOD_SIGNATURE), 0);
    struct method_variable result = {0};
    uint64_t flags = cursor_unsigned(&cursor, 1);
    size_t first = flags & HAS_THIS ? 1 : 0;
    if (flags & IS_GENERIC)
        ecma_take_number(&cursor);
    size_t count = ecma_take_number(&cursor);
    TRY(take_variable(clr, &signature->scope, &cursor, &result));
    TRY(take_variables(clr, &signature->scope, &cursor, first, count, &signature->arguments));
    struct method_variable *items = signature->arguments.items;
    if (first)
        items[0] = (struct method_variable){"this", owner, owner->kind != ECMA_CLASS};
    name_parameters(metadata, signature->row, items + first, count);
    return spell_parameters(clr, items + first, count, &signature->parameters);
}

struct error *method_signature_find(struct coreclr *clr, uint64_t address,
                                    struct method_signature **result)
{
    *result = clr_cache_get(&clr->signatures, address);
    if (*result)
        return NULL;
    struct clr_method method = {0};
    TRY(clr_method_read(clr, address, &method));
    struct assembly *assembly = method.owner ? method.owner->assembly : NULL;
    if (!assembly)
        return error_create(ERROR_NOT_FOUND, "a stub or a dynamic method has no metadata");
    if (assembly->problem)
        return error_create(ERROR_NOT_FOUND, "%s", assembly->problem->message);
    struct method_signature signature = {
        .scope = {.owner = method.owner, .assembly = assembly},
        .row = method.row,
        .is_passing = method.owner->is_passing,
    };
    if (method.is_instantiated)
        TRY(read_type_arguments(clr, address, &signature.scope));
    for (size_t i = 0; i < signature.scope.method_argument_count; i++)
        signature.is_passing |= signature.scope.method_arguments[i]->is_passing;
    TRY(read_arguments(clr, method.owner, &signature));
    *result = ALLOCATED(arena_copy(&clr->arena, &signature, 1, sizeof(signature)));
    return clr_cache_put(&clr->signatures, address, *result, signature.is_passing);
}

struct error *method_signature_load_locals(struct coreclr *clr, struct method_signature *signature)
{
    const struct assembly *assembly = signature->scope.assembly;
    uint32_t body = ecma_cell(&assembly->metadata, ECMA_METHOD, signature->row, METHOD_BODY);
    if (signature->locals.items || !assembly->base || !body)
        return NULL;
    uint64_t address;
    struct fat_header header = {0};
    struct pe_image headers;
    TRY(image_open(clr, assembly->base, assembly->image.is_flat, &headers));
    address = pe_locate(&headers, body);
    TRY(assembly_check_file(clr, assembly, address));
    TRY(image_read(clr, address, sizeof(header.flags), &header));
    if ((header.flags & HEADER_KIND_MASK) == HEADER_IS_FAT)
        TRY(image_read(clr, address, sizeof(header), &header));
    uint32_t row = (uint32_t)zero_extend(header.locals, TOKEN_ROW_BITS);
    // The first byte only says that the signature is of locals.
    struct cursor cursor =
        cursor_at(ecma_blob_cell(&assembly->metadata, ECMA_SIGNATURE, row, SIGNATURE_BLOB), 1);
    size_t count = ecma_take_number(&cursor);
    return take_variables(clr, &signature->scope, &cursor, 0, count, &signature->locals);
}
