// This file writes an export's instances and arrays.

#include <inttypes.h>

#include "runtimes/hotspot/export/exporter.h"

static bool is_large(const struct heap_object *object)
{
    return object->type->element_size && object->size > HPROF_SEGMENT_SIZE;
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
            export_put_value(exporter, field->type, bytes + field->offset);
        }
    }
    return hprof_end_full_segment(&exporter->stream);
}

static void put_elements(struct exporter *exporter, const struct type *element,
                         const uint8_t *stored, uint64_t count)
{
    struct text *pending = &exporter->stream.pending;
    if (exporter->job->redacts && element->kind != TYPE_REFERENCE)
        text_repeat(pending, '\0', count * element->size);
    else if (element->size == 1)
        text_append_bytes(pending, stored, count);
    else
        for (uint64_t i = 0; i < count; i++)
            export_put_value(exporter, element, stored + i * element->size);
}

// A large array has a segment of its own, and is read and written in pieces.
static struct error *put_large_array(struct exporter *exporter, const struct type *element,
                                     uint64_t first, uint64_t length)
{
    TRY(hprof_end_record(&exporter->stream, HPROF_SEGMENT, length * export_size_of(element)));
    for (uint64_t done = 0, count; done < length; done += count) {
        count = min_u64(length - done, HPROF_SEGMENT_SIZE / element->size);
        TRY(program_check_interrupt(exporter->jvm->program));
        TRY(target_span(exporter->jvm->target, first + done * element->size, count * element->size,
                        &exporter->spare));
        put_elements(exporter, element, exporter->spare.bytes.data, count);
        TRY(hprof_continue_record(&exporter->stream));
    }
    return NULL;
}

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
    uint64_t whole = min_u64(load_u32(bytes + type->length_offset),
                             (object->size - type->base_size) / type->element_size);
    uint64_t length = min_u64(whole, HPROF_LONGEST_ARRAY / export_size_of(element));
    if (length < whole)
        partial_add(exporter->partial, object->address, (whole - length) * element->size,
                    "a %s of %" PRIu64
                    " elements is too long for the format, and is cut to %" PRIu64,
                    exported->class->name, whole, length);
    hprof_put(stream, length, sizeof(uint32_t));
    if (type->elements.count)
        hprof_put(stream, exported->id, HPROF_ID);
    else
        hprof_put(stream, export_code_of(element), 1);
    if (is_large(object))
        return put_large_array(exporter, element, object->address + type->first_element, length);
    put_elements(exporter, element, bytes + type->first_element, length);
    return hprof_end_full_segment(stream);
}

static struct error *put_object(struct exporter *exporter, const struct exported_class *exported,
                                const struct heap_object *object, const struct window *window)
{
    const struct heap_type *type = object->type;
    uint64_t needed = is_large(object) ? type->base_size : object->size;
    const uint8_t *bytes = window_at(window, object->address, needed);
    if (!bytes) {
        TRY(target_span(exporter->jvm->target, object->address, needed, &exporter->spare));
        bytes = exporter->spare.bytes.data;
    }
    if (is_large(object) && exporter->stream.pending.length > 0)
        TRY(hprof_end_record(&exporter->stream, HPROF_SEGMENT, 0));
    hprof_put(&exporter->stream,
              !type->element_size    ? HPROF_INSTANCE
              : type->elements.count ? HPROF_OBJECT_ARRAY
                                     : HPROF_PRIMITIVE_ARRAY,
              1);
    hprof_put(&exporter->stream, object->address, HPROF_ID);
    hprof_put(&exporter->stream, HPROF_EMPTY_TRACE, sizeof(uint32_t));
    return type->element_size ? put_array(exporter, exported, object, bytes)
                              : put_instance(exporter, exported, object, bytes);
}

static struct error *put_batch(void *context, const struct object_batch *batch)
{
    struct exporter *exporter = context;
    for (const struct heap_object *object = batch->objects; object < batch->objects + batch->count;
         object++) {
        const struct heap_type *type = object->type;
        const struct exported_class *exported = map_get(&exporter->by_address, type->id);
        exporter->job->objects += !type->is_free;
        bool is_class = type->id == exporter->jvm->mirror_class &&
                        map_get(&exporter->by_mirror, object->address);
        if (!type->is_free && exported && !is_class)
            TRY(put_object(exporter, exported, object, batch->window));
    }
    return NULL;
}

struct error *export_put_objects(struct exporter *exporter)
{
    return heap_each_batch(exporter->heap, "writing objects", put_batch, exporter, NULL);
}
