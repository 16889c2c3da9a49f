#include "runtimes/hotspot/objects/hprof.h"

#include "runtimes/hotspot/objects/hprof_stream.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/fields.h"

// These are the tags of the records in a segment.
enum {
    UNKNOWN_ROOT = 0xff,
    STICKY_CLASS = 0x05,
    CLASS = 0x20,
    INSTANCE = 0x21,
    OBJECT_ARRAY = 0x22,
    PRIMITIVE_ARRAY = 0x23,
};

enum {
    // These codes give the types of values: a reference, and then from 4 on those of
    // PRIMITIVE_CODES.
    REFERENCE_CODE = 2,
    FIRST_PRIMITIVE_CODE = 4,
    RESERVED_IDS = 4, // A class has these for its signers, its protection domain and two more.
    SEGMENT_SIZE = 1 << 20,
};

#define PRIMITIVE_CODES "ZCFDBSIJ"

// This is a class as the file has it. Its java.lang.Class is its identifier, and no instance of its
// own.
struct exported_class {
    struct java_class *class;
    uint64_t id;
    uint64_t mirror; // It is 0 for an archived class that was never loaded.
    const struct exported_class *parent;
    uint64_t field_bytes; // It counts an instance's fields, with those of its ancestors.
};

struct exporter {
    struct hotspot *jvm;
    struct heap *heap;
    struct hprof_stream stream;
    struct arena arena;
    VECTOR(struct exported_class *) classes;
    struct map by_address;
    struct map by_mirror;
    VECTOR(uint64_t) roots;
    struct window spare;
    uint64_t objects;
};

static uint8_t code_of(const struct type *type)
{
    for (const char *letter = PRIMITIVE_CODES; *letter; letter++) {
        if (descriptor_primitive(letter) == type)
            return (uint8_t)(FIRST_PRIMITIVE_CODE + (letter - PRIMITIVE_CODES));
    }
    return REFERENCE_CODE;
}

static size_t size_in_file(const struct type *type)
{
    return type->kind == TYPE_REFERENCE ? HPROF_ID : type->size;
}

static void put_value(struct exporter *exporter, const struct type *type, const uint8_t *stored)
{
    uint64_t bits = 0;
    memcpy(&bits, stored, type->size);
    if (type->kind == TYPE_REFERENCE)
        bits = reference_decode(type->encoding, bits);
    hprof_put(&exporter->stream, bits, size_in_file(type));
}

static struct error *declare_names(struct exporter *exporter, const struct exported_class *exported)
{
    struct hprof_stream *stream = &exporter->stream;
    const struct java_class *class = exported->class;
    for (size_t i = 0; i < class->field_count; i++)
        TRY(hprof_declare_string(stream, class->fields[i].name));
    TRY(hprof_declare_string(stream, class->descriptor));
    hprof_put(stream, exporter->classes.count, sizeof(uint32_t));
    hprof_put(stream, exported->id, HPROF_ID);
    hprof_put(stream, HPROF_TRACE, sizeof(uint32_t));
    hprof_put(stream, hprof_string_id(stream, class->descriptor), HPROF_ID);
    return hprof_end_record(stream, HPROF_LOAD_CLASS, 0);
}

static struct error *declare_class(struct exporter *exporter, uint64_t address, unsigned depth)
{
    struct hotspot *jvm = exporter->jvm;
    if (!address || map_get(&exporter->by_address, address))
        return NULL;
    if (depth > DEEPEST_TYPE)
        return error_create(ERROR_CORRUPT,
                            "a class has ancestors without end; `verify` checks the heap");
    struct exported_class *exported =
        ALLOCATED(arena_new(&exporter->arena, struct exported_class, 1));
    uint64_t parent = jvm->object_class;
    TRY(class_find_statics(jvm, address, &exported->class, &exported->mirror));
    TRY(class_follow(jvm, address, LINK_MIRROR, &exported->mirror));
    const struct java_class *class = exported->class;
    if (class->layout >= 0)
        TRY(class_follow(jvm, address, LINK_PARENT, &parent));
    TRY(declare_class(exporter, parent, depth + 1));
    exported->parent = parent ? map_get(&exporter->by_address, parent) : NULL;
    exported->id = exported->mirror ? exported->mirror : address;
    exported->field_bytes = exported->parent ? exported->parent->field_bytes : 0;
    for (size_t i = 0; i < class->field_count; i++)
        exported->field_bytes +=
            class->fields[i].is_static ? 0 : size_in_file(class->fields[i].type);
    TRY(vector_push(&exporter->classes, exported));
    TRY(map_put(&exporter->by_address, address, exported));
    TRY(map_put(&exporter->by_mirror, exported->id, exported));
    return declare_names(exporter, exported);
}

static struct error *declare_loaded_class(void *context, uint64_t address)
{
    return declare_class(context, address, 0);
}

static struct error *end_full_segment(struct hprof_stream *stream)
{
    return stream->pending.length < SEGMENT_SIZE ? NULL
                                                 : hprof_end_record(stream, HPROF_SEGMENT, 0);
}

static struct error *put_fields(struct exporter *exporter, const struct exported_class *exported,
                                bool statics)
{
    const struct java_class *class = exported->class;
    size_t count = 0;
    for (size_t i = 0; i < class->field_count; i++)
        count += class->fields[i].is_static == statics && (!statics || exported->mirror);
    hprof_put(&exporter->stream, count, sizeof(uint16_t));
    for (size_t i = 0; count > 0 && i < class->field_count; i++) {
        const struct java_field *field = &class->fields[i];
        uint8_t stored[sizeof(uint64_t)];
        if (field->is_static != statics)
            continue;
        hprof_put(&exporter->stream, hprof_string_id(&exporter->stream, field->name), HPROF_ID);
        hprof_put(&exporter->stream, code_of(field->type), 1);
        if (!statics)
            continue;
        TRY(target_read(exporter->jvm->target, exported->mirror + field->offset, field->type->size,
                        stored));
        put_value(exporter, field->type, stored);
    }
    return NULL;
}

static struct error *put_class(struct exporter *exporter, const struct exported_class *exported)
{
    struct hprof_stream *stream = &exporter->stream;
    uint64_t loader;
    TRY(class_follow(exporter->jvm, exported->class->address, LINK_LOADER, &loader));
    hprof_put(stream, CLASS, 1);
    hprof_put(stream, exported->id, HPROF_ID);
    hprof_put(stream, HPROF_TRACE, sizeof(uint32_t));
    hprof_put(stream, exported->parent ? exported->parent->id : 0, HPROF_ID);
    hprof_put(stream, loader, HPROF_ID);
    text_repeat(&stream->pending, '\0', (size_t)RESERVED_IDS * HPROF_ID);
    hprof_put(stream, exported->field_bytes, sizeof(uint32_t));
    hprof_put(stream, 0, sizeof(uint16_t)); // The class has no constants.
    TRY(put_fields(exporter, exported, true));
    TRY(put_fields(exporter, exported, false));
    return end_full_segment(stream);
}

static struct error *put_instance(struct exporter *exporter, const struct exported_class *exported,
                                  const struct heap_object *object, const uint8_t *bytes)
{
    hprof_put(&exporter->stream, exported->id, HPROF_ID);
    hprof_put(&exporter->stream, exported->field_bytes, sizeof(uint32_t));
    for (; exported; exported = exported->parent) {
        const struct java_class *class = exported->class;
        for (const struct java_field *field = class->fields;
             field < class->fields + class->field_count; field++) {
            if (field->is_static)
                continue;
            if ((uint64_t)field->offset + field->type->size > object->size)
                return error_create(ERROR_CORRUPT, "a field of %s lies outside its object",
                                    class->name);
            put_value(exporter, field->type, bytes + field->offset);
        }
    }
    return end_full_segment(&exporter->stream);
}

// A large array ends its segment, and is written in pieces.
static struct error *put_array(struct exporter *exporter, const struct exported_class *exported,
                               const struct heap_object *object, const uint8_t *bytes)
{
    struct hprof_stream *stream = &exporter->stream;
    const struct heap_type *type = object->type;
    struct type reference = {.kind = TYPE_REFERENCE,
                             .size = type->element_size,
                             .encoding = heap_description(exporter->heap)->references};
    const struct type *element =
        type->elements.count ? &reference : descriptor_primitive(exported->class->descriptor + 1);
    if (!element || element->size != type->element_size)
        return error_create(ERROR_CORRUPT, "the class %s is malformed", exported->class->name);
    uint64_t length = min_u64(load_u32(bytes + type->length_offset),
                              (object->size - type->base_size) / type->element_size);
    hprof_put(stream, length, sizeof(uint32_t));
    if (type->elements.count)
        hprof_put(stream, exported->id, HPROF_ID);
    else
        hprof_put(stream, code_of(element), 1);
    bool is_large = object->size > SEGMENT_SIZE;
    if (is_large)
        TRY(hprof_end_record(stream, HPROF_SEGMENT, length * size_in_file(element)));
    for (uint64_t i = 0; i < length; i++) {
        put_value(exporter, element, bytes + type->first_element + i * type->element_size);
        if (is_large && stream->pending.length >= SEGMENT_SIZE)
            TRY(hprof_continue_record(stream));
    }
    return is_large ? hprof_continue_record(stream) : end_full_segment(stream);
}

static struct error *put_batch(void *context, const struct object_batch *batch)
{
    struct exporter *exporter = context;
    for (const struct heap_object *object = batch->objects; object < batch->objects + batch->count;
         object++) {
        const struct heap_type *type = object->type;
        const struct exported_class *exported = map_get(&exporter->by_address, type->id);
        exporter->objects += !type->is_free;
        if (type->is_free || !exported ||
            (type->id == exporter->jvm->mirror_class &&
             map_get(&exporter->by_mirror, object->address)))
            continue;
        const uint8_t *bytes = window_at(batch->window, object->address, object->size);
        if (!bytes) {
            TRY(target_span(heap_target(exporter->heap), object->address, object->size,
                            &exporter->spare));
            bytes = exporter->spare.bytes.data;
        }
        hprof_put(&exporter->stream,
                  !type->element_size    ? INSTANCE
                  : type->elements.count ? OBJECT_ARRAY
                                         : PRIMITIVE_ARRAY,
                  1);
        hprof_put(&exporter->stream, object->address, HPROF_ID);
        hprof_put(&exporter->stream, HPROF_TRACE, sizeof(uint32_t));
        TRY(type->element_size ? put_array(exporter, exported, object, bytes)
                               : put_instance(exporter, exported, object, bytes));
    }
    return NULL;
}

// A reader finds static fields in their classes.
static struct error *keep_root(void *context, const struct root *root)
{
    struct exporter *exporter = context;
    return root_holds(root) && root->kind != ROOT_STATIC
               ? vector_push(&exporter->roots, root->object)
               : NULL;
}

static struct error *put_roots(struct exporter *exporter)
{
    vector_each (object, &exporter->roots) {
        hprof_put(&exporter->stream,
                  map_get(&exporter->by_mirror, *object) ? STICKY_CLASS : UNKNOWN_ROOT, 1);
        hprof_put(&exporter->stream, *object, HPROF_ID);
        TRY(end_full_segment(&exporter->stream));
    }
    return NULL;
}

static struct error *write_file(struct exporter *exporter)
{
    struct hprof_stream *stream = &exporter->stream;
    hprof_begin(stream);
    TRY(hprof_continue_record(stream));
    hprof_put(stream, HPROF_TRACE, sizeof(uint32_t));
    hprof_put(stream, 0, 2 * sizeof(uint32_t)); // The trace has no thread and no frames.
    TRY(hprof_end_record(stream, HPROF_STACK_TRACE, 0));
    TRY(classes_each(exporter->jvm, declare_loaded_class, exporter));
    const struct heap_type *type;
    for (size_t index = 0; (type = heap_type_at(exporter->heap, index)); index++)
        TRY(declare_class(exporter, type->id, 0));
    vector_each (exported, &exporter->classes)
        TRY(put_class(exporter, *exported));
    TRY(heap_each_batch(exporter->heap, "writing objects", put_batch, exporter, NULL));
    TRY(put_roots(exporter));
    TRY(hprof_end_record(stream, HPROF_SEGMENT, 0));
    return hprof_end_record(stream, HPROF_END, 0);
}

struct error *hprof_export(void *instance, struct heap *heap, FILE *file, uint64_t *objects,
                           struct partial *partial)
{
    // The index's walk meets every type, and the file must declare its classes first.
    TRY(heap_index(heap, partial));

    struct exporter exporter = {.jvm = instance, .heap = heap, .stream.file = file};
    struct error *error = heap_each_root(heap, keep_root, &exporter, partial);
    if (!error)
        error = write_file(&exporter);
    *objects = exporter.objects;
    hprof_stream_deinit(&exporter.stream);
    vector_deinit(&exporter.classes);
    vector_deinit(&exporter.roots);
    map_deinit(&exporter.by_address);
    map_deinit(&exporter.by_mirror);
    window_deinit(&exporter.spare);
    arena_deinit(&exporter.arena);
    return error;
}
