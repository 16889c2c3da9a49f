#include "runtimes/hotspot/vm/fields.h"

enum {
    IS_STATIC = 0x8,
    LONGEST_STREAM = 1 << 24,
};

// The names are indices in the class's pool of constants.
struct declaration {
    uint32_t name;
    uint32_t descriptor;
    uint32_t offset;
    uint32_t access;
};

typedef VECTOR(struct declaration) declarations;

// One of the JVM's Arrays is a 32-bit length, and then its elements.
static struct error *read_array(struct hotspot *jvm, uint64_t address, size_t element_size,
                                struct window *window)
{
    uint64_t length;
    TRY(target_read_unsigned(jvm->target, address, sizeof(int32_t), &length));
    uint64_t size = min_u64(length * element_size, LONGEST_STREAM);
    return size ? target_span(jvm->target, address + sizeof(int32_t), size, window) : NULL;
}

// Before JDK 21, a class has a record of fixed size for each field.
static struct error *read_records(struct hotspot *jvm, uint64_t class, uint64_t array,
                                  declarations *all)
{
    enum {
        TAG_BITS = 2
    };
    struct {
        uint16_t access;
        uint16_t name;
        uint16_t descriptor;
        uint16_t initial_value;
        uint32_t tagged_offset;
    } record;
    uint64_t count;
    AUTO_WINDOW struct window records = {0};
    TRY(layout_read(&jvm->layout, JVM_CLASS_FIELD_COUNT, class, sizeof(uint16_t), &count));
    TRY(read_array(jvm, array, sizeof(uint16_t), &records));
    for (size_t i = 0; i < min_u64(count, records.bytes.size / sizeof(record)); i++) {
        memcpy(&record, records.bytes.data + i * sizeof(record), sizeof(record));
        TRY(vector_push(all,
                        (struct declaration){record.name, record.descriptor,
                                             record.tagged_offset >> TAG_BITS, record.access}));
    }
    return NULL;
}

static struct error *read_stream(struct hotspot *jvm, uint64_t array, declarations *all)
{
    // An initial value, a generic signature and a group for @Contended each add a number.
    enum {
        FLAGS_WITH_NUMBERS = 0x15
    };
    AUTO_WINDOW struct window bytes = {0};
    TRY(read_array(jvm, array, 1, &bytes));
    struct cursor stream = cursor_at(bytes.bytes, 0);
    uint32_t count = unsigned5_take(jvm, &stream);
    unsigned5_take(jvm, &stream); // This counts the fields that the JVM added, which come last.
    for (uint32_t i = 0; i < count && !stream.overrun; i++) {
        struct declaration field;
        field.name = unsigned5_take(jvm, &stream);
        field.descriptor = unsigned5_take(jvm, &stream);
        field.offset = unsigned5_take(jvm, &stream);
        field.access = unsigned5_take(jvm, &stream);
        for (int left = __builtin_popcount(unsigned5_take(jvm, &stream) & FLAGS_WITH_NUMBERS);
             left > 0; left--)
            unsigned5_take(jvm, &stream);
        TRY(vector_push(all, field));
    }
    return stream.overrun ? error_create(ERROR_CORRUPT, "a class's list of fields is cut short")
                          : NULL;
}

struct error *descriptor_stored_type(struct hotspot *jvm, const char *descriptor,
                                     const struct type **result)
{
    *result = descriptor_primitive(descriptor);
    if (*result)
        return NULL;
    AUTO_TEXT struct text name = {0};
    descriptor_append_name(descriptor, &name);
    struct type *reference = ALLOCATED(
        type_renamed(&jvm->arena, &type_object, ALLOCATED(text_keep(&name, &jvm->arena))));
    reference->is_managed = true;
    reference->encoding = jvm->format.references;
    reference->size = reference->encoding.size;
    *result = reference;
    return NULL;
}

static struct error *describe_field(struct hotspot *jvm, uint64_t pool,
                                    const struct declaration *declared, struct java_field *field)
{
    AUTO_TEXT struct text name = {0};
    AUTO_TEXT struct text descriptor = {0};
    TRY(pool_append_symbol(jvm, pool, declared->name, &name));
    TRY(pool_append_symbol(jvm, pool, declared->descriptor, &descriptor));
    field->name = ALLOCATED(text_keep(&name, &jvm->arena));
    field->offset = declared->offset;
    field->is_static = declared->access & IS_STATIC;
    return descriptor_stored_type(jvm, text_string(&descriptor), &field->type);
}

struct error *class_load_fields(struct hotspot *jvm, struct java_class *class)
{
    if (class->has_fields)
        return NULL;
    AUTO_VECTOR declarations all = {0};
    uint64_t array;
    uint64_t pool;
    bool has_stream = !error_consume(layout_get(&jvm->layout, JVM_CLASS_FIELD_STREAM, &array));
    TRY(layout_read_word(&jvm->layout, has_stream ? JVM_CLASS_FIELD_STREAM : JVM_CLASS_FIELDS,
                         class->address, &array));
    TRY(has_stream ? read_stream(jvm, array, &all)
                   : read_records(jvm, class->address, array, &all));
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_CONSTANTS, class->address, &pool));
    class->fields = ALLOCATED(arena_new(&jvm->arena, struct java_field, all.count));
    for (size_t i = 0; i < all.count; i++)
        TRY(describe_field(jvm, pool, &all.items[i], &class->fields[i]));
    class->field_count = all.count;
    class->has_fields = true;
    return NULL;
}

struct error *class_find_statics(struct hotspot *jvm, uint64_t address, struct java_class **class,
                                 uint64_t *mirror)
{
    *mirror = 0;
    TRY(class_find(jvm, address, class));
    if ((*class)->layout < 0)
        return NULL;
    TRY(class_load_fields(jvm, *class));
    return class_follow(jvm, address, LINK_STATICS, mirror);
}
