#include "runtimes/dotnet/nativeaot/vm/metadata.h"

#include "runtimes/dotnet/metadata/native_format.h"
#include "runtimes/dotnet/nativeaot/vm/sections.h"

#define METADATA_MAGIC 0xdeaddffdU

enum {
    MOST_LIST_ITEMS = 64,
    DEEPEST_SIGNATURE = 4,
    LONGEST_NAMES = 1 << 16
};

struct metadata {
    struct window window;
    unsigned kind_bits;
};

void metadata_destroy(struct metadata *metadata)
{
    if (metadata)
        window_deinit(&metadata->window);
    free(metadata);
}

static struct error *read_metadata(struct nativeaot *aot, struct metadata *metadata)
{
    uint64_t kind_bits;
    TRY(layout_get(&aot->layout, AOT_HANDLE_KIND_BITS, &kind_bits));
    metadata->kind_bits = (unsigned)kind_bits;
    TRY(section_read(aot, SECTION_METADATA, &metadata->window));
    struct cursor cursor = cursor_at(metadata->window.bytes, 0);
    if (cursor_unsigned(&cursor, sizeof(uint32_t)) != METADATA_MAGIC)
        return error_create(ERROR_CORRUPT, "the metadata of %s has the wrong signature",
                            module_name(aot->module));
    return NULL;
}

struct error *metadata_open(struct nativeaot *aot, struct metadata **result)
{
    if (!aot->metadata) {
        struct metadata *metadata = ALLOCATED(calloc(1, sizeof(*metadata)));
        struct error *error = read_metadata(aot, metadata);
        if (error) {
            metadata_destroy(metadata);
            return error;
        }
        aot->metadata = metadata;
    }
    *result = aot->metadata;
    return NULL;
}

struct handle metadata_token(const struct metadata *metadata, uint32_t token)
{
    unsigned offset_bits = 32 - metadata->kind_bits;
    return (struct handle){token >> offset_bits, (uint32_t)zero_extend(token, offset_bits)};
}

static struct cursor record_at(const struct metadata *metadata, uint32_t offset)
{
    return cursor_at(metadata->window.bytes, offset);
}

// Where a member may refer to several kinds of record, the kind is in its low bits.
static struct handle read_any_handle(const struct metadata *metadata, struct cursor *record)
{
    uint32_t bits = native_unsigned(record);
    return (struct handle){(uint32_t)zero_extend(bits, metadata->kind_bits),
                           bits >> metadata->kind_bits};
}

static void skip_numbers(struct cursor *record, size_t count)
{
    for (size_t i = 0; i < count && !record->overrun; i++)
        native_unsigned(record);
}

struct bytes metadata_string(const struct metadata *metadata, uint32_t offset)
{
    struct cursor record = record_at(metadata, offset);
    size_t length = offset ? native_unsigned(&record) : 0;
    const uint8_t *start = cursor_take(&record, length);
    return start ? (struct bytes){start, strnlen((const char *)start, length)} : (struct bytes){0};
}

// The list of assemblies follows the signature.
struct bytes metadata_assembly_key(const struct metadata *metadata, struct bytes name)
{
    enum {
        NUMBERS_BEFORE_KEY = 5 // They are a hash algorithm and the four parts of a version.
    };
    struct cursor list = record_at(metadata, sizeof(uint32_t));
    for (uint32_t left = native_unsigned(&list); left > 0 && !list.overrun; left--) {
        struct cursor record = record_at(metadata, native_unsigned(&list));
        skip_numbers(&record, 1); // flags
        if (!bytes_equal(metadata_string(metadata, native_unsigned(&record)), name))
            continue;
        skip_numbers(&record, NUMBERS_BEFORE_KEY);
        uint32_t size = native_unsigned(&record);
        return bytes_slice(metadata->window.bytes, record.offset, size);
    }
    return (struct bytes){0};
}

// This reads one level of a name, and moves the handle to the level that encloses it.
static bool read_part(const struct metadata *metadata, struct handle *handle,
                      struct name_part *part)
{
    struct cursor record = record_at(metadata, handle->offset);
    switch (handle->kind) {
    case HANDLE_TYPE_DEFINITION: {
        skip_numbers(&record, 2); // flags, base
        struct handle space = {HANDLE_NAMESPACE_DEFINITION, native_unsigned(&record)};
        *part = (struct name_part){metadata_string(metadata, native_unsigned(&record)), PART_TYPE};
        skip_numbers(&record, 2); // size, packing
        struct handle enclosing = {HANDLE_TYPE_DEFINITION, native_unsigned(&record)};
        *handle = enclosing.offset ? enclosing : space;
        break;
    }
    case HANDLE_TYPE_REFERENCE:
    case HANDLE_NAMESPACE_DEFINITION:
    case HANDLE_NAMESPACE_REFERENCE:
        part->kind = handle->kind == HANDLE_TYPE_REFERENCE ? PART_TYPE : PART_NAMESPACE;
        *handle = read_any_handle(metadata, &record);
        part->name = metadata_string(metadata, native_unsigned(&record));
        break;
    case HANDLE_SCOPE_DEFINITION:
    case HANDLE_SCOPE_REFERENCE:
        skip_numbers(&record, 1); // flags
        *part =
            (struct name_part){metadata_string(metadata, native_unsigned(&record)), PART_ASSEMBLY};
        *handle = (struct handle){HANDLE_NULL, 0};
        break;
    default:
        return false;
    }
    return !record.overrun;
}

// A specification wraps a signature, and an instantiation begins with its definition.
static struct handle unwrap(const struct metadata *metadata, struct handle handle,
                            enum handle_kind wrapper)
{
    struct cursor record = record_at(metadata, handle.offset);
    return handle.kind == wrapper ? read_any_handle(metadata, &record) : handle;
}

bool metadata_type_path(const struct metadata *metadata, struct handle type, struct name_path *path)
{
    struct handle handle =
        unwrap(metadata, unwrap(metadata, type, HANDLE_TYPE_SPECIFICATION), HANDLE_INSTANTIATION);
    struct name_part inner_first[MOST_NAME_PARTS];
    size_t count = 0;
    while (handle.kind != HANDLE_NULL) {
        if (count == MOST_NAME_PARTS || !read_part(metadata, &handle, &inner_first[count]))
            return false;
        const struct name_part *part = &inner_first[count];
        bool is_in_scope =
            handle.kind == HANDLE_SCOPE_DEFINITION || handle.kind == HANDLE_SCOPE_REFERENCE;
        bool is_root_namespace =
            part->kind == PART_NAMESPACE && part->name.size == 0 && is_in_scope;
        if (!is_root_namespace)
            count++;
    }
    path->count = count;
    for (size_t i = 0; i < count; i++)
        path->parts[i] = inner_first[count - 1 - i];
    return count > 0 && inner_first[0].kind == PART_TYPE;
}

static void append_string(struct text *text, struct bytes string)
{
    text_append_bytes(text, string.data, string.size);
}

size_t metadata_string_list(const struct metadata *metadata, uint32_t offset, struct text *names)
{
    struct cursor record = record_at(metadata, offset);
    size_t count = offset ? min_u64(native_unsigned(&record), MOST_LIST_ITEMS) : 0;
    for (size_t i = 0; i < count; i++) {
        append_string(names, metadata_string(metadata, read_any_handle(metadata, &record).offset));
        text_append_char(names, '\0');
    }
    return count;
}

static void append_parameter(const struct metadata *metadata, uint32_t offset, struct text *names)
{
    struct cursor record = record_at(metadata, offset);
    skip_numbers(&record, 3); // number, flags, kind
    append_string(names, metadata_string(metadata, native_unsigned(&record)));
}

size_t metadata_parameter_list(const struct metadata *metadata, uint32_t offset, struct text *names)
{
    struct cursor record = record_at(metadata, offset);
    size_t count = offset ? min_u64(native_unsigned(&record), MOST_LIST_ITEMS) : 0;
    for (size_t i = 0; i < count; i++) {
        append_parameter(metadata, native_unsigned(&record), names);
        text_append_char(names, '\0');
    }
    return count;
}

static size_t list_parameters(const struct metadata *metadata, uint32_t definition,
                              struct text *names)
{
    enum {
        SINGLE_MEMBERS = 7,
        LISTS_BEFORE = 5, // nested types, methods, fields, properties, events
    };
    struct cursor record = record_at(metadata, definition);
    skip_numbers(&record, SINGLE_MEMBERS);
    for (unsigned list = 0; list < LISTS_BEFORE; list++)
        skip_numbers(&record, native_unsigned(&record));
    return record.overrun ? 0 : metadata_parameter_list(metadata, (uint32_t)record.offset, names);
}

static size_t list_arguments(const struct metadata *metadata, struct handle type, unsigned depth,
                             struct text *names);

static void append_argument(const struct metadata *metadata, struct handle type, unsigned depth,
                            struct text *text)
{
    struct handle signature = unwrap(metadata, type, HANDLE_TYPE_SPECIFICATION);
    struct name_path path;
    bool may_descend = depth < DEEPEST_SIGNATURE && text->length < LONGEST_NAMES;
    if (signature.kind == HANDLE_GENERIC_PARAMETER) {
        append_parameter(metadata, signature.offset, text);
    } else if (signature.kind == HANDLE_VECTOR && may_descend) {
        append_argument(metadata, unwrap(metadata, signature, HANDLE_VECTOR), depth + 1, text);
        text_append(text, "[]");
    } else if (may_descend && metadata_type_path(metadata, type, &path)) {
        AUTO_TEXT struct text names = {0};
        size_t count = list_arguments(metadata, type, depth + 1, &names);
        name_path_append(&path, text_string(&names), names.exhausted ? 0 : count, text);
    } else {
        text_append_char(text, 'T');
    }
}

static size_t list_arguments(const struct metadata *metadata, struct handle type, unsigned depth,
                             struct text *names)
{
    if (type.kind == HANDLE_TYPE_DEFINITION)
        return list_parameters(metadata, type.offset, names);
    struct handle signature = unwrap(metadata, type, HANDLE_TYPE_SPECIFICATION);
    if (signature.kind != HANDLE_INSTANTIATION)
        return 0;
    struct cursor record = record_at(metadata, signature.offset);
    skip_numbers(&record, 1); // the definition
    size_t count = min_u64(native_unsigned(&record), MOST_LIST_ITEMS);
    for (size_t i = 0; i < count; i++) {
        append_argument(metadata, read_any_handle(metadata, &record), depth, names);
        text_append_char(names, '\0');
    }
    return count;
}

size_t metadata_type_arguments(const struct metadata *metadata, struct handle type,
                               struct text *names)
{
    return list_arguments(metadata, type, 0, names);
}

struct method_record metadata_method(const struct metadata *metadata, uint32_t offset)
{
    struct cursor record = record_at(metadata, offset);
    skip_numbers(&record, 2); // two kinds of flags
    struct method_record method = {.name = native_unsigned(&record)};
    skip_numbers(&record, 1);                        // signature
    skip_numbers(&record, native_unsigned(&record)); // parameters
    method.parameters = (uint32_t)record.offset;
    return record.overrun ? (struct method_record){0} : method;
}
