#include "runtimes/dotnet/coreclr/types/shapes.h"

#include "runtimes/dotnet/coreclr/types/rows.h"
#include "runtimes/dotnet/coreclr/vm/method_table.h"
#include "runtimes/dotnet/library/summaries.h"
#include "runtimes/dotnet/library/values.h"

#define UNKNOWN_NAME "(unknown type)"

struct managed_record {
    struct record record; // This comes first, so that a record can be cast to its managed_record.
    struct coreclr *clr;
    struct clr_type *type;
};

typedef VECTOR(struct member) member_vector;

static struct error *add_base(struct coreclr *clr, const struct clr_type *type,
                              member_vector *members)
{
    struct clr_table table;
    struct field_counts inherited = {0};
    TRY(clr_table_read(clr, type->table, &table));
    if (table.parent) {
        TRY(clr_table_read(clr, table.parent, &table));
        TRY(clr_table_count_fields(clr, &table, &inherited));
    }
    if (inherited.instance == 0)
        return NULL;
    struct clr_type *parent;
    struct member base = {.is_base = true};
    TRY(clr_type_of_handle(clr, table.address, &parent));
    TRY(clr_record_of(clr, parent, &base.type));
    return vector_push(members, base);
}

// An inline array or a fixed buffer declares one field, and has room for several.
static struct error *repeat_only_member(struct coreclr *clr, uint64_t size, struct member *member)
{
    uint64_t each = member->type->size;
    if (member->offset == 0 && each > 0 && size > each && size % each == 0)
        member->type = ALLOCATED(type_array_of(&clr->arena, member->type, size / each));
    return NULL;
}

static struct error *load_members(struct record *record)
{
    const struct managed_record *source = (const struct managed_record *)record;
    struct coreclr *clr = source->clr;
    struct clr_type *type = source->type;
    AUTO_VECTOR member_vector members = {0};
    if (type->kind == ECMA_CLASS)
        TRY(add_base(clr, type, &members));
    for (const struct clr_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        if (field->is_static)
            continue;
        struct member member = {.name = field->name, .offset = field->offset};
        member.offset += type->kind == ECMA_CLASS ? DOTNET_FIRST_FIELD : 0;
        TRY(clr_stored_field(clr, field, &member.type));
        TRY(vector_push(&members, member));
    }
    if (type->kind == ECMA_VALUE_TYPE && members.count == 1)
        TRY(repeat_only_member(clr, type->record->size, members.items));
    record->members.items =
        ALLOCATED(arena_copy(&clr->arena, members.items, members.count, sizeof(struct member)));
    record->members.count = members.count;
    return NULL;
}

// A structure's size is that of its own fields. A class's is that of an instance, from its header
// on.
static struct error *read_size(struct coreclr *clr, const struct clr_type *loaded, uint64_t *size)
{
    struct clr_table table;
    uint64_t padding = GC_OBJECT_HEADER;
    TRY(clr_table_read(clr, loaded->table, &table));
    if (table.is_value_type)
        TRY(layout_read(&clr->layout, CLR_CLASS_PADDING, table.class, sizeof(uint8_t), &padding));
    *size = table.base_size - min_u64(padding, table.base_size);
    return NULL;
}

struct error *clr_record_of(struct coreclr *clr, struct clr_type *type, const struct type **result)
{
    *result = type->record;
    if (*result)
        return NULL;
    struct clr_type *loaded;
    struct type made = {.kind = TYPE_RECORD, .name = type->name, .is_managed = true};
    TRY(clr_type_load_fields(clr, type));
    TRY(clr_type_find_loaded(clr, type, &loaded));
    if (loaded)
        TRY(read_size(clr, loaded, &made.size));
    struct managed_record *record = ALLOCATED(arena_new(&clr->arena, struct managed_record, 1));
    *record = (struct managed_record){.record.load = load_members, .clr = clr, .type = type};
    made.record = &record->record;
    made.presentation = dotnet_presentation(type->name, made.size);
    *result = type->record = ALLOCATED(arena_copy(&clr->arena, &made, 1, sizeof(made)));
    return NULL;
}

struct enumeration {
    const struct type *underlying;
    VECTOR(struct enumerator) enumerators;
};

static void enumeration_deinit(struct enumeration *enumeration)
{
    vector_deinit(&enumeration->enumerators);
}

static struct error *add_enumerator(void *context, const char *name, struct bytes value)
{
    struct enumeration *enumeration = context;
    struct cursor cursor = cursor_at(value, 0);
    uint64_t bits = cursor_unsigned(&cursor, enumeration->underlying->size);
    if (cursor.overrun)
        return NULL;
    return vector_push(
        &enumeration->enumerators,
        (struct enumerator){name, value_of_bits(enumeration->underlying, bits).bits});
}

static struct error *enumeration_of(struct coreclr *clr, const struct clr_type *loaded,
                                    const char *name, const struct type **result)
{
    CLEANUP(enumeration_deinit)
    struct enumeration enumeration = {.underlying = clr_primitive(loaded->kind)};
    TRY(ecma_each_constant(&loaded->assembly->metadata, loaded->row, add_enumerator, &enumeration));
    struct type *type = ALLOCATED(type_renamed(&clr->arena, enumeration.underlying, name));
    type->kind = TYPE_ENUM;
    type->enumerator_count = enumeration.enumerators.count;
    type->enumerators = ALLOCATED(arena_copy(&clr->arena, enumeration.enumerators.items,
                                             type->enumerator_count, sizeof(struct enumerator)));
    *result = type;
    return NULL;
}

static struct error *managed_copy(struct coreclr *clr, const struct type *model, const char *name,
                                  const struct type **result)
{
    struct type *type = ALLOCATED(type_renamed(&clr->arena, model, name ? name : UNKNOWN_NAME));
    type->is_managed = true;
    *result = type;
    return NULL;
}

static struct error *convert(struct coreclr *clr, struct clr_type *type, const struct type **result)
{
    if (type->kind == ECMA_CLASS)
        return managed_copy(clr, &type_object, type->name, result);
    if (type->kind == ECMA_POINTER)
        return managed_copy(clr, ALLOCATED(type_pointer_to(&clr->arena, &type_void, "*")),
                            type->name, result);
    *result = clr_primitive(type->kind);
    if (*result && (!type->name || string_equal((*result)->name, type->name)))
        return NULL;
    struct clr_type *loaded;
    TRY(clr_type_find_loaded(clr, type, &loaded));
    if (loaded && type->name && clr_primitive(loaded->kind))
        return enumeration_of(clr, loaded, type->name, result);
    return clr_record_of(clr, type, result);
}

static struct error *stored_type(struct coreclr *clr, struct clr_type *type,
                                 const struct type **result)
{
    *result = NULL;
    if (!type->stored) {
        const struct type *converted = NULL;
        TRY(convert(clr, type, &converted));
        type->stored = converted;
    }
    *result = type->stored;
    return NULL;
}

struct error *clr_stored_field(struct coreclr *clr, const struct clr_field *field,
                               const struct type **result)
{
    TRY(error_keep_fatal(stored_type(clr, field->type, result)));
    if (*result)
        return NULL;
    struct type opaque = {.kind = TYPE_RECORD};
    opaque.record = ALLOCATED(arena_new(&clr->arena, struct record, 1));
    const struct type *primitive = clr_primitive(field->storage);
    return managed_copy(clr, primitive ? primitive : &opaque, field->type->name, result);
}

struct error *clr_name_type(void *instance, const struct heap_type *type, const char **name)
{
    struct clr_type *found;
    TRY(clr_type_of_handle(instance, type->id, &found));
    *name = found->name;
    return NULL;
}

static struct error *find_element(struct coreclr *clr, const struct clr_table *array,
                                  const struct type **result)
{
    uint64_t handle;
    struct clr_type *element;
    TRY(layout_read_word(&clr->layout, CLR_TYPE_ARGUMENTS, array->address, &handle));
    TRY(clr_type_of_handle(clr, handle, &element));
    return stored_type(clr, element, result);
}

// Without names, core shows an object's references by their offsets.
static struct error *find_shape(struct coreclr *clr, const struct heap_type *type,
                                struct object_shape *shape)
{
    struct clr_table table;
    struct clr_type *found;
    TRY(clr_table_read(clr, type->id, &table));
    if (table.is_array) {
        const struct type *element = NULL;
        TRY(error_keep_fatal(find_element(clr, &table, &element)));
        return dotnet_shape_array(&clr->arena, type, clr_table_rank(&table), element, shape);
    }
    TRY(clr_type_of_handle(clr, type->id, &found));
    if (table.is_value_type) {
        shape->contents_offset = DOTNET_FIRST_FIELD;
        return stored_type(clr, found, &shape->boxed);
    }
    const struct type *record;
    struct member_list members;
    TRY(clr_record_of(clr, found, &record));
    TRY(type_members(record, &members));
    shape->fields = record;
    return NULL;
}

struct error *clr_shape_type(void *instance, const struct heap_type *type,
                             struct object_shape *shape)
{
    return type->is_free ? NULL : error_keep_fatal(find_shape(instance, type, shape));
}

struct error *clr_string(void *instance, struct heap *heap, const struct heap_object *object,
                         struct string_contents *contents)
{
    (void)heap;
    struct coreclr *clr = instance;
    bool is_string = object->type->id == clr->string_type;
    return is_string ? dotnet_read_string(clr->target, object, contents) : NULL;
}

struct error *clr_summarise(void *instance, struct heap *heap, const struct heap_object *object,
                            struct object_summary *summary)
{
    const char *name;
    uint64_t handle;
    struct clr_type *type;
    TRY(heap_type_name(heap, object->type, &name));
    if (!string_equal(name, "System.RuntimeType"))
        return dotnet_summarise(heap, object, name, summary);
    TRY(object_field_bits(heap, object, "m_handle", &handle));
    TRY(clr_type_of_handle(instance, handle, &type));
    summary_set_name(summary, type->name);
    return NULL;
}
