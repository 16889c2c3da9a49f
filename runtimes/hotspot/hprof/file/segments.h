// These functions read the records in a segment: objects, classes and roots.
#pragma once

#include "runtimes/hotspot/hprof/file/format.h"

enum {
    HPROF_LONGEST_OBJECT_HEADER = 25
};

struct hprof_object {
    uint64_t id;
    uint64_t class;       // This is the class's id, or for an array of primitives their code.
    uint64_t length;      // This counts an array's elements, and is 0 for an instance.
    uint64_t values_size; // The values follow the header.
    unsigned header_size;
    bool is_array;
};

// The result is false unless an object's record is here. HPROF_LONGEST_OBJECT_HEADER bytes must be
// readable. Callers give a constant for the size of ids wherever speed matters.
__attribute__((always_inline)) static inline bool
hprof_parse_object(const uint8_t *record, unsigned id_size, struct hprof_object *object)
{
    const uint8_t *rest = record + 1 + id_size + sizeof(uint32_t);
    object->id = load_big_endian(record + 1, id_size);
    object->header_size = 1 + 2 * (id_size + (unsigned)sizeof(uint32_t));
    object->is_array = *record != HPROF_INSTANCE;
    if (LIKELY(*record == HPROF_INSTANCE)) {
        object->class = load_big_endian(rest, id_size);
        object->length = 0;
        object->values_size = load_big_endian(rest + id_size, sizeof(uint32_t));
        return true;
    }
    object->length = load_big_endian(rest, sizeof(uint32_t));
    if (*record == HPROF_OBJECT_ARRAY) {
        object->class = load_big_endian(rest + sizeof(uint32_t), id_size);
        object->values_size = object->length * id_size;
        return true;
    }
    object->class = rest[sizeof(uint32_t)];
    object->values_size = object->length << (object->class & 3);
    object->header_size -= id_size - 1;
    return *record == HPROF_PRIMITIVE_ARRAY && hprof_value_size((unsigned)object->class, 0);
}

// This is hprof_parse_object() for the start of `rest`, which the whole record must fit in.
__attribute__((always_inline)) static inline bool
hprof_read_object(struct bytes rest, unsigned id_size, struct hprof_object *object)
{
    uint8_t padded[HPROF_LONGEST_OBJECT_HEADER];
    const uint8_t *record = rest.data;
    if (UNLIKELY(rest.size < sizeof(padded))) {
        memset(padded, 0, sizeof(padded));
        record = rest.size ? memcpy(padded, rest.data, rest.size) : padded;
    }
    return hprof_parse_object(record, id_size, object) &&
           object->header_size + object->values_size <= rest.size;
}

struct hprof_root {
    uint64_t object;
    uint32_t thread; // This is the thread's serial, or 0.
    uint32_t depth;  // This is a local's frame, or the serial of a thread's stack.
    enum hprof_heap_tag tag;
};

// Its lists are as the file has them, after their counts.
struct hprof_class_record {
    uint64_t id;
    uint64_t parent;
    uint64_t loader;
    uint64_t signers;
    uint64_t domain;
    size_t static_count;
    size_t field_count;
    struct cursor statics;
    struct cursor fields;
};

struct hprof_record {
    enum {
        RECORD_OF_OBJECT,
        RECORD_OF_CLASS,
        RECORD_OF_ROOT,
    } kind;
    union {
        struct hprof_object object;
        struct hprof_class_record class;
        struct hprof_root root;
    };
};

// This reads the record at the cursor, whatever its kind, and moves past it. The result is false,
// and the cursor stays, if no whole record is there.
bool hprof_take_record(struct cursor *cursor, unsigned id_size, struct hprof_record *record);
