// A reader decodes the values of one chunk, and finds its constants by their keys.
//
// What it is asked for may be missing, or of another class than usual, and then counts as absent.
// Nothing here fails: the reader remembers a shortage of memory, and its walk ends with that error.
#pragma once

#include "runtimes/hotspot/jfr/chunks.h"

struct jfr_constant {
    size_t offset;
    bool is_named;    // names.c has set the next member.
    const char *name; // It is NULL for Java's null.
    void *meaning;    // names.c keeps here what it has made of a thread, a method or a stack.
};

struct jfr_pool {
    struct map constants;
    uint64_t last_key; // Events that follow each other tend to have the same constants.
    struct jfr_constant *last;
};

struct jfr_reader {
    const struct jfr_chunk *chunk;
    struct jfr_pool *pools; // There is one for each class of the schema.
    struct arena arena;     // It lasts for the chunk.
    struct error *failure;

    // These belong to names.c.
    struct text texts[MEMBER_COUNT];
    uint64_t name_bytes;
    unsigned naming_depth;
    struct arena stacks;
    VECTOR(struct jfr_constant *) kept_stacks;
    size_t kept_frames;
    struct jfr_thread *last_thread;
    uint64_t last_thread_key;
    struct recent_stack *recent_stacks;
    size_t recent_count;
};

// A record is an event, a constant, or a part of one. A slot is set only if its class has the
// member. It holds a key, a number, the bits of a double, or else the offset of the value.
struct jfr_record {
    const struct jfr_class *class;
    size_t offset;
    uint64_t slots[MEMBER_COUNT];
};

// The chunk has a schema. Constants that cannot be read are noted as damage.
struct error *jfr_reader_init(struct jfr_reader *reader, const struct jfr_chunk *chunk,
                              bool skips_stacks, struct partial *damage) MUST_CHECK;
void jfr_reader_deinit(struct jfr_reader *reader);

// This consumes the error, which may be NULL, and keeps the first one as the reader's failure.
void jfr_reader_fail(struct jfr_reader *reader, struct error *error);

// This reads one item of a field, or the whole of it, and gives what a slot would hold.
uint64_t jfr_take_item(struct cursor *cursor, const struct jfr_field *field, unsigned depth);
uint64_t jfr_take_field(struct cursor *cursor, const struct jfr_field *field, unsigned depth);

static inline __attribute__((always_inline)) void
jfr_take_record(struct cursor *cursor, const struct jfr_class *class, struct jfr_record *record)
{
    record->class = class;
    record->offset = cursor->offset;
    const struct jfr_field *field = class->fields;
    for (size_t left = class->field_count; left > 0 && !cursor->overrun; left--, field++) {
        if (field->is_word) {
            record->slots[field->member] = jfr_integer(cursor);
        } else if (class->is_all_integers && field->member == M_OTHER) {
            jfr_integer(cursor);
        } else {
            struct cursor copy = *cursor;
            record->slots[field->member] = jfr_take_field(&copy, field, 0);
            *cursor = copy;
        }
    }
}

// The result is NULL if the chunk has no such constant.
static inline struct jfr_constant *jfr_find_constant(struct jfr_reader *reader,
                                                     const struct jfr_class *class, uint64_t key)
{
    struct jfr_pool *pool = &reader->pools[class->index];
    if (pool->last_key != key || !pool->last) {
        pool->last_key = key;
        pool->last = map_get(&pool->constants, key);
    }
    return pool->last;
}

// This reads the record that lies at an offset. The result is false if the class is no record's.
bool jfr_read_record(const struct jfr_reader *reader, const struct jfr_class *class, size_t offset,
                     struct jfr_record *record);

// This reads the record that a member has, or has the key of. The result is false if it is absent.
bool jfr_follow(struct jfr_reader *reader, const struct jfr_record *record, enum jfr_member member,
                struct jfr_record *result);

static inline bool jfr_has(const struct jfr_record *record, enum jfr_member member)
{
    return record->class->members[member] != 0;
}

// The result is 0 if the member is absent.
static inline uint64_t jfr_number(const struct jfr_record *record, enum jfr_member member)
{
    return jfr_has(record, member) ? record->slots[member] : 0;
}

// This is for a size or a count, where a negative number says that there is none.
static inline uint64_t jfr_amount(const struct jfr_record *record, enum jfr_member member)
{
    uint64_t number = jfr_number(record, member);
    return number <= INT64_MAX ? number : 0;
}

double jfr_real(const struct jfr_record *record, enum jfr_member member);

// These two read a member that counts ticks, and give nanoseconds.
static inline uint64_t jfr_span(const struct jfr_reader *reader, const struct jfr_record *record,
                                enum jfr_member member)
{
    return (uint64_t)jfr_ticks_to_ns(&reader->chunk->clock, (int64_t)jfr_amount(record, member));
}

static inline uint64_t jfr_time(const struct jfr_reader *reader, const struct jfr_record *record,
                                enum jfr_member member)
{
    return jfr_has(record, member) ? jfr_ticks_to_time(&reader->chunk->clock, record->slots[member])
                                   : reader->chunk->start_ns;
}
