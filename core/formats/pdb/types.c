// This file turns CodeView's type records into the model of core/api/types.h, each of them once.

#include "core/formats/pdb/reader.h"

enum {
    BUILTIN_KIND_MASK = 0xff,
    BUILTIN_POINTER_32 = 4,
    MODIFIER_CONST = 1,
    LONGEST_NAME = 8192,
    SHORTENED_NAME = 200,
};

enum pointer_mode {
    MODE_POINTER,
    MODE_REFERENCE,
    MODE_DATA_MEMBER,
    MODE_METHOD,
    MODE_RVALUE_REFERENCE,
};

#define BUILTIN(KIND, NAME, SIZE, SIGNED)                                                          \
    &(const struct type)                                                                           \
    {                                                                                              \
        .kind = (KIND), .name = (NAME), .size = (SIZE), .is_signed = (SIGNED)                      \
    }
#define SIGNED(NAME, SIZE) BUILTIN(TYPE_INTEGER, NAME, SIZE, true)
#define UNSIGNED(NAME, SIZE) BUILTIN(TYPE_INTEGER, NAME, SIZE, false)

static const struct type *const builtins[] = {
    [0x00] = &type_void,
    [0x03] = &type_void,
    [0x08] = SIGNED("HRESULT", 4),
    [0x10] = SIGNED("signed char", 1),
    [0x11] = SIGNED("short", 2),
    [0x12] = SIGNED("long", 4),
    [0x13] = SIGNED("__int64", 8),
    [0x14] = SIGNED("__int128", 16),
    [0x20] = UNSIGNED("unsigned char", 1),
    [0x21] = UNSIGNED("unsigned short", 2),
    [0x22] = UNSIGNED("unsigned long", 4),
    [0x23] = UNSIGNED("unsigned __int64", 8),
    [0x24] = UNSIGNED("unsigned __int128", 16),
    [0x30] = &type_bool,
    [0x31] = BUILTIN(TYPE_BOOL, "__bool16", 2, false),
    [0x32] = BUILTIN(TYPE_BOOL, "__bool32", 4, false),
    [0x33] = BUILTIN(TYPE_BOOL, "__bool64", 8, false),
    [0x40] = BUILTIN(TYPE_FLOAT, "float", 4, false),
    [0x41] = &type_double,
    [0x42] = BUILTIN(TYPE_FLOAT, "long double", 10, false),
    [0x43] = BUILTIN(TYPE_FLOAT, "__float128", 16, false),
    [0x46] = BUILTIN(TYPE_FLOAT, "_Float16", 2, false),
    [0x68] = SIGNED("signed char", 1),
    [0x69] = UNSIGNED("unsigned char", 1),
    [0x70] = &type_char,
    [0x71] = BUILTIN(TYPE_CHARACTER, "wchar_t", 2, false),
    [0x72] = SIGNED("short", 2),
    [0x73] = UNSIGNED("unsigned short", 2),
    [0x74] = &type_int,
    [0x75] = UNSIGNED("unsigned int", 4),
    [0x76] = SIGNED("__int64", 8),
    [0x77] = UNSIGNED("unsigned __int64", 8),
    [0x78] = SIGNED("__int128", 16),
    [0x79] = UNSIGNED("unsigned __int128", 16),
    [0x7a] = BUILTIN(TYPE_CHARACTER, "char16_t", 2, false),
    [0x7b] = BUILTIN(TYPE_CHARACTER, "char32_t", 4, false),
    [0x7c] = BUILTIN(TYPE_CHARACTER, "char8_t", 1, false),
};

static const struct type unknown_type = {.kind = TYPE_RECORD, .name = "(unknown type)"};

static const struct type *builtin_of(uint32_t index)
{
    index &= BUILTIN_KIND_MASK;
    return index < ARRAY_SIZE(builtins) && builtins[index] ? builtins[index] : &unknown_type;
}

// The result is 0 unless the index is that of a pointer to a built-in type.
static uint64_t builtin_pointer_size(uint32_t index)
{
    uint32_t mode = index >> 8;
    return mode == 0 ? 0 : mode == BUILTIN_POINTER_32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

static uint64_t pointer_size(uint32_t attributes)
{
    uint64_t size = attributes >> 13 & 0x3f;
    return size ? size : sizeof(uint64_t);
}

static struct error *make_pointer(struct pdb_data *data, const struct type *element,
                                  const char *mark, uint64_t size, const struct type **result)
{
    struct type *pointer = (struct type *)ALLOCATED(type_pointer_to(&data->arena, element, mark));
    pointer->size = size;
    *result = pointer;
    return NULL;
}

static struct error *convert(struct pdb_data *data, uint32_t index, unsigned depth,
                             const struct type **result);

static struct error *convert_pointer(struct pdb_data *data, struct cursor *body, unsigned depth,
                                     const struct type **result)
{
    uint32_t element = take_u32(body);
    uint32_t attributes = take_u32(body);
    enum pointer_mode mode = attributes >> 5 & 7;
    if (mode != MODE_DATA_MEMBER && mode != MODE_METHOD) {
        TRY(convert(data, element, depth, result));
        return make_pointer(data, *result, mode == MODE_POINTER ? "*" : "&",
                            pointer_size(attributes), result);
    }
    struct type *type = ALLOCATED(type_renamed(&data->arena, &type_long, "(pointer to member)"));
    type->size = pointer_size(attributes);
    type->kind = type->size > sizeof(uint64_t) ? TYPE_RECORD : TYPE_INTEGER;
    *result = type;
    return NULL;
}

static struct error *convert_modifier(struct pdb_data *data, struct cursor *body, unsigned depth,
                                      const struct type **result)
{
    TRY(convert(data, take_u32(body), depth, result));
    const struct type *inner = *result;
    if ((take_u16(body) & MODIFIER_CONST) && inner->kind != TYPE_POINTER && !inner->suffix_length)
        *result = ALLOCATED(
            type_renamed(&data->arena, inner, arena_format(&data->arena, "const %s", inner->name)));
    return NULL;
}

static struct error *convert_array(struct pdb_data *data, struct cursor *body, unsigned depth,
                                   const struct type **result)
{
    const struct type *element;
    TRY(convert(data, take_u32(body), depth, &element));
    take_u32(body);
    uint64_t size = take_number(body);
    *result =
        ALLOCATED(type_array_of(&data->arena, element, element->size ? size / element->size : 0));
    return NULL;
}

static struct error *convert_function(struct pdb_data *data, struct codeview_record record,
                                      unsigned depth, const struct type **result)
{
    const struct type *returned;
    struct codeview_record list;
    TRY(convert(data, take_u32(&record.body), depth, &returned));
    cursor_take(&record.body, (record.kind == LF_MFUNCTION ? 3 : 1) * sizeof(uint32_t));
    TRY(pdb_type_record(data->file, take_u32(&record.body), &list));
    AUTO_TEXT struct text parameters = {0};
    for (uint32_t left = take_u32(&list.body);
         left > 0 && cursor_has_more(&list.body) && parameters.length < LONGEST_NAME; left--) {
        const struct type *parameter;
        uint32_t index = take_u32(&list.body);
        TRY(convert(data, index, depth, &parameter));
        text_format(&parameters, "%s%s", parameters.length ? ", " : "",
                    index ? parameter->name : "...");
    }
    const char *name =
        arena_format(&data->arena, "%s (%s)", returned->name, text_string(&parameters));
    struct type *type = ALLOCATED(type_renamed(&data->arena, &type_function, name));
    type->suffix_length = parameters.length + strlen("()");
    *result = type;
    return text_check(&parameters);
}

struct enumeration {
    const struct type *type;
    VECTOR(struct enumerator) all;
};

static void enumeration_deinit(struct enumeration *enumeration)
{
    vector_deinit(&enumeration->all);
}

static struct error *add_enumerator(void *context, const struct pdb_field *field)
{
    struct enumeration *enumeration = context;
    if (field->kind != LF_ENUMERATE)
        return NULL;
    struct enumerator one = {field->name, value_of_bits(enumeration->type, field->number).bits};
    return vector_push(&enumeration->all, one);
}

static struct error *convert_tag(struct pdb_data *data, const struct pdb_tag *tag, unsigned depth,
                                 const struct type **result)
{
    uint32_t definition = 0;
    if (tag->is_declaration)
        TRY(pdb_find_definition(data->file, tag, &definition));
    if (definition)
        return convert(data, definition, depth, result);
    struct type *type = ALLOCATED(arena_new(&data->arena, struct type, 1));
    *type = (struct type){.kind = TYPE_RECORD, .name = tag->name, .size = tag->size};
    *result = type;
    if (!tag->underlying)
        return pdb_record_create(data, tag, &type->record);

    const struct type *underlying;
    TRY(convert(data, tag->underlying, depth, &underlying));
    type->kind = TYPE_ENUM;
    type->size = underlying->size;
    type->is_signed = underlying->is_signed;
    CLEANUP(enumeration_deinit) struct enumeration enumeration = {.type = type};
    TRY(pdb_each_field(data->file, tag->fields, add_enumerator, &enumeration));
    type->enumerator_count = enumeration.all.count;
    type->enumerators = ALLOCATED(arena_copy(&data->arena, enumeration.all.items,
                                             enumeration.all.count, sizeof(struct enumerator)));
    return NULL;
}

static struct error *convert_record(struct pdb_data *data, uint32_t index, unsigned depth,
                                    const struct type **result)
{
    struct codeview_record record;
    struct pdb_tag tag;
    TRY(pdb_type_record(data->file, index, &record));
    if (pdb_read_tag(record, &tag))
        return convert_tag(data, &tag, depth, result);
    *result = &unknown_type;
    switch (record.kind) {
    case LF_POINTER:
        TRY(convert_pointer(data, &record.body, depth, result));
        break;
    case LF_MODIFIER:
        TRY(convert_modifier(data, &record.body, depth, result));
        break;
    case LF_ARRAY:
        TRY(convert_array(data, &record.body, depth, result));
        break;
    case LF_PROCEDURE:
    case LF_MFUNCTION:
        TRY(convert_function(data, record, depth, result));
        break;
    default:
        break;
    }
    // A name that is made of other names could double with each record.
    if (strlen((*result)->name) > LONGEST_NAME)
        *result = ALLOCATED(
            type_renamed(&data->arena, *result,
                         arena_format(&data->arena, "%.*s...", SHORTENED_NAME, (*result)->name)));
    return NULL;
}

static struct error *convert(struct pdb_data *data, uint32_t index, unsigned depth,
                             const struct type **result)
{
    *result = index <= BUILTIN_KIND_MASK ? builtin_of(index) : map_get(&data->types, index);
    if (*result)
        return NULL;
    if (depth > DEEPEST_TYPE)
        return msf_damaged(&data->file->msf, "a type, which is nested too deeply");
    if (index < FIRST_TYPE_INDEX)
        TRY(make_pointer(data, builtin_of(index), "*", builtin_pointer_size(index), result));
    else
        TRY(convert_record(data, index, depth + 1, result));
    return map_put(&data->types, index, (void *)*result);
}

struct error *pdb_convert_type(struct pdb_data *data, uint32_t index, const struct type **result)
{
    return convert(data, index, 0, result);
}

struct error *pdb_type_size(struct pdb_file *file, uint32_t index, uint64_t *size)
{
    *size = 0;
    for (unsigned depth = 0; index >= FIRST_TYPE_INDEX; depth++) {
        struct codeview_record record;
        struct pdb_tag tag;
        TRY(pdb_type_record(file, index, &record));
        bool is_tag = pdb_read_tag(record, &tag);
        index = take_u32(&record.body);
        if (depth > DEEPEST_TYPE)
            return NULL;
        if (is_tag && tag.underlying) {
            index = tag.underlying;
        } else if (is_tag && tag.is_declaration) {
            TRY(pdb_find_definition(file, &tag, &index));
        } else if (record.kind != LF_MODIFIER) {
            uint32_t attributes = take_u32(&record.body);
            *size = record.kind == LF_POINTER ? pointer_size(attributes)
                    : record.kind == LF_ARRAY ? take_number(&record.body)
                                              : tag.size;
            return NULL;
        }
    }
    *size = index <= BUILTIN_KIND_MASK ? builtin_of(index)->size : builtin_pointer_size(index);
    return NULL;
}
