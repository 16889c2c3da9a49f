#include "runtimes/hotspot/exceptions/backtrace.h"

#include <inttypes.h>

#include "runtimes/hotspot/exceptions/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/methods.h"

// A backtrace is a list of chunks. Each is an array that begins with these parallel arrays.
enum chunk_part {
    PART_NUMBERS, // A method's number is unique in its class.
    PART_PLACES,  // The position in the bytecode is above the version of the class.
    PART_MIRRORS,
    PART_NAMES,
    PART_COUNT,
};

enum {
    VERSION_BITS = 16,
    PARTS_WITH_CONTINUATIONS = 7,
    MOST_RECORDED_FRAMES = 1 << 16,
    LONGEST_STRING = 1 << 20,
};

struct recorded_frame {
    uint64_t class;
    uint64_t parts[PART_COUNT];
    struct source_position position;
};

struct error *java_append_string(struct heap *heap, uint64_t address, struct text *text)
{
    return address ? string_append_at(heap, address, LONGEST_STRING, text) : NULL;
}

struct error *java_read_array(struct heap *heap, uint64_t address, struct array_contents *array)
{
    struct heap_object object;
    *array = (struct array_contents){0};
    if (!address)
        return NULL;
    TRY(heap_read_object(heap, address, &object));
    TRY(object_array(heap, &object, array));
    return array->element ? NULL
                          : error_create(ERROR_CORRUPT, "0x%" PRIx64 " is not an array", address);
}

static struct error *read_element(struct hotspot *jvm, const struct array_contents *array,
                                  uint64_t index, uint64_t *bits)
{
    return index < array->length ? value_bits(jvm->target, array_element(array, index), bits)
                                 : error_create(ERROR_CORRUPT, "its backtrace is malformed");
}

// Equal names share their storage, since a heap may have millions of frames.
static struct error *keep_name(struct hotspot *jvm, const struct text *text, const char **name)
{
    TRY(text_check(text));
    *name = map_get_name(&jvm->frame_names, text_string(text));
    if (*name)
        return NULL;
    char *kept = ALLOCATED(text_keep(text, &jvm->arena));
    *name = kept;
    return map_put_name(&jvm->frame_names, kept, kept);
}

struct method_search {
    struct hotspot *jvm;
    struct recorded_frame *frame;
};

// A class that an agent has redefined since then has other bytecode, so the line stays unknown.
static struct error *match_number(void *context, uint64_t method)
{
    const struct method_search *search = context;
    struct hotspot *jvm = search->jvm;
    struct recorded_frame *frame = search->frame;
    uint64_t constant;
    uint64_t word;
    TRY(layout_read_word(&jvm->layout, JVM_METHOD_CONSTANT, method, &constant));
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_NUMBER, constant, sizeof(uint16_t), &word));
    if (word != (uint16_t)frame->parts[PART_NUMBERS])
        return NULL;
    uint32_t place = (uint32_t)frame->parts[PART_PLACES];
    TRY(layout_read_word(&jvm->layout, JVM_CONSTANT_POOL, constant, &word));
    TRY(jvm_find_member(jvm, word, JVM_POOL_LENGTH, JVM_POOL_VERSION, &word));
    TRY(target_read_unsigned(jvm->target, word, sizeof(uint32_t), &word));
    if (min_u64(word, UINT16_MAX) == (uint16_t)place)
        TRY(method_source(jvm, method, place >> VERSION_BITS, &frame->position));
    return error_stop();
}

static struct error *append_name(struct hotspot *jvm, const struct recorded_frame *frame,
                                 struct text *name)
{
    uint64_t pool;
    if (!jvm->traits.records_name_indexes)
        return jvm->reader->append_symbol(jvm, frame->parts[PART_NAMES], name);
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_CONSTANTS, frame->class, &pool));
    return pool_append_symbol(jvm, pool, (uint16_t)frame->parts[PART_NAMES], name);
}

static struct error *name_frame(struct hotspot *jvm, struct recorded_frame *frame)
{
    struct java_class *class;
    AUTO_TEXT struct text name = {0};
    TRY(class_find(jvm, frame->class, &class));
    TRY(error_ignore(jvm->reader->each_method(jvm, frame->class, match_number,
                                              &(struct method_search){jvm, frame}),
                     ERROR_STOP));
    if (frame->position.function)
        return NULL;
    text_format(&name, "%s.", class->name);
    TRY(append_name(jvm, frame, &name));
    frame->position.is_library = method_is_of_jdk(text_string(&name));
    return keep_name(jvm, &name, &frame->position.function);
}

static struct error *add_frame(struct hotspot *jvm, struct recorded_frame *frame,
                               position_vector *frames)
{
    TRY(jvm->reader->class_of_mirror(jvm, frame->parts[PART_MIRRORS], &frame->class));
    uint64_t key = hash_bytes(frame->parts, sizeof(frame->parts));
    const struct recorded_frame *known = map_get(&jvm->recorded_frames, key);
    if (known && memcmp(known->parts, frame->parts, sizeof(frame->parts)) == 0)
        return vector_push(frames, known->position);
    TRY(name_frame(jvm, frame));
    TRY(map_put(&jvm->recorded_frames, key,
                ALLOCATED(arena_copy(&jvm->arena, frame, 1, sizeof(*frame)))));
    return vector_push(frames, frame->position);
}

// A null mirror ends the backtrace.
static struct error *read_chunk(struct hotspot *jvm, struct heap *heap,
                                const struct array_contents *chunk, position_vector *frames,
                                bool *is_full)
{
    struct array_contents parts[PART_COUNT];
    for (size_t part = 0; part < PART_COUNT; part++) {
        uint64_t address = 0;
        TRY(read_element(jvm, chunk, part, &address));
        TRY(java_read_array(heap, address, &parts[part]));
    }
    *is_full = false;
    for (uint64_t i = 0; i < parts[PART_MIRRORS].length && frames->count < MOST_RECORDED_FRAMES;
         i++) {
        struct recorded_frame frame = {0};
        for (size_t part = 0; part < PART_COUNT; part++)
            TRY(read_element(jvm, &parts[part], i, &frame.parts[part]));
        *is_full = frame.parts[PART_MIRRORS] != 0;
        if (!*is_full)
            break;
        TRY(add_frame(jvm, &frame, frames));
    }
    return NULL;
}

struct error *backtrace_read(struct hotspot *jvm, struct heap *heap, uint64_t backtrace,
                             position_vector *frames)
{
    for (bool is_full = true; backtrace && is_full;) {
        struct array_contents chunk;
        TRY(java_read_array(heap, backtrace, &chunk));
        TRY(read_chunk(jvm, heap, &chunk, frames, &is_full));
        // The next chunk follows the parts, or from JDK 19 on an array of continuations after them.
        TRY(read_element(jvm, &chunk, PART_COUNT + (chunk.length >= PARTS_WITH_CONTINUATIONS),
                         &backtrace));
    }
    return NULL;
}

static struct error *append_field(struct heap *heap, const struct heap_object *object,
                                  const char *field, struct text *text)
{
    uint64_t address;
    TRY(object_field_bits(heap, object, field, &address));
    return java_append_string(heap, address, text);
}

static struct error *read_trace_element(struct hotspot *jvm, struct heap *heap, uint64_t address,
                                        struct source_position *position)
{
    struct heap_object element;
    AUTO_TEXT struct text text = {0};
    uint64_t line;
    TRY(heap_read_object(heap, address, &element));
    TRY(append_field(heap, &element, "declaringClass", &text));
    text_append_char(&text, '.');
    TRY(append_field(heap, &element, "methodName", &text));
    TRY(keep_name(jvm, &text, &position->function));
    position->is_library = method_is_of_jdk(position->function);

    text_truncate(&text, 0);
    TRY(append_field(heap, &element, "fileName", &text));
    TRY(object_field_bits(heap, &element, "lineNumber", &line));
    if ((int64_t)line <= 0 || text.length == 0)
        return NULL;
    position->line = (unsigned)line;
    return keep_name(jvm, &text, &position->file);
}

struct error *stack_trace_read(struct hotspot *jvm, struct heap *heap, uint64_t elements,
                               position_vector *frames)
{
    struct array_contents array;
    TRY(java_read_array(heap, elements, &array));
    for (uint64_t i = 0; i < min_u64(array.length, MOST_RECORDED_FRAMES); i++) {
        struct source_position position = {0};
        uint64_t address = 0;
        TRY(read_element(jvm, &array, i, &address));
        TRY(read_trace_element(jvm, heap, address, &position));
        TRY(vector_push(frames, position));
    }
    return NULL;
}
