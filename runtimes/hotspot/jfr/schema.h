// A schema is what a chunk's metadata says: the classes of its events and constants, and their
// fields.
#pragma once

#include "runtimes/hotspot/jfr/vocabulary.h"

enum jfr_form {
    FORM_RECORD,
    FORM_STRING,
    FORM_FLOAT,
    FORM_DOUBLE,
    FORM_BOOLEAN,
    FORM_BYTE,
    FORM_CHAR, // This form and those after it are written as varints.
    FORM_SHORT,
    FORM_INT,
    FORM_LONG,
};

enum jfr_unit {
    UNIT_NONE,
    UNIT_BYTES,
    UNIT_ADDRESS,
    UNIT_SPAN,
    UNIT_INSTANT,
};

struct jfr_field {
    const char *name;
    const struct jfr_class *class;
    uint64_t class_id;
    enum jfr_member member;
    enum jfr_unit unit;
    uint64_t unit_ns; // A span or an instant counts so many nanoseconds, or ticks if this is 0.
    bool is_pooled;   // The field has only the key of a constant.
    bool is_array;
    bool is_unsigned;
    bool is_word; // It is one varint, all of whose bits count: a long, or a key.
};

struct jfr_class {
    const char *name;
    uint64_t id;
    size_t index; // This is its place in the schema.
    enum jfr_form form;
    enum jfr_role role;
    bool is_event;
    bool is_all_integers; // It is a record whose fields are each one varint, as a frame is.
    bool is_all_words;    // Those are moreover all words, as a sample's are.
    enum jfr_member thread_member; // This says whose an event is, or is M_OTHER.
    struct jfr_field *fields;
    size_t field_count;
    uint16_t members[MEMBER_COUNT]; // Each is the place of a field plus one, or 0.
};

enum {
    JFR_USUAL_IDS = 1 << 10
};

struct jfr_schema {
    struct bytes source;
    struct arena arena;
    VECTOR(struct jfr_class) classes;
    struct map by_id;
    const struct jfr_class *by_usual_id[JFR_USUAL_IDS];
    const struct jfr_class *string;
    bool is_profilers; // async-profiler wrote it.

    // events.c fills this in, with an item for each class.
    struct event_type *types;
};

// The bytes are those of a metadata record, from its table of strings on.
struct error *jfr_schema_create(struct bytes source, struct jfr_schema **result) MUST_CHECK;
void jfr_schema_destroy(struct jfr_schema *schema);

// The result is NULL if no class has the id.
static inline const struct jfr_class *jfr_schema_find(const struct jfr_schema *schema, uint64_t id)
{
    return id < JFR_USUAL_IDS ? schema->by_usual_id[id] : map_get(&schema->by_id, id);
}

// The result is NULL if the class has no such field.
static inline const struct jfr_field *jfr_class_field(const struct jfr_class *class,
                                                      enum jfr_member member)
{
    return class->members[member] ? &class->fields[class->members[member] - 1] : NULL;
}

struct error *jfr_limit_passed(const char *what, uint64_t limit) MUST_CHECK;
