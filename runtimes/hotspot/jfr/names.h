// This file gives a chunk's constants their meaning: the names of classes, methods and threads as a
// dump spells them, and stacks. Each is worked out once for a chunk.
#pragma once

#include "runtimes/hotspot/jfr/reader.h"

struct jfr_thread {
    struct event_thread shown;
    uint64_t java_id;

    // These belong to allocations.c.
    struct first_sample *first_sample;
    struct account *account;
};

// This says whether a value of the class is shown as one name, and not as its fields.
bool jfr_class_has_name(const struct jfr_class *class);

// This names one item of a field, given as a slot would hold it. A string is its own name. The
// result is NULL if there is none, and otherwise lies in the text or lasts for the chunk.
const char *jfr_name_item(struct jfr_reader *reader, const struct jfr_field *field, uint64_t item,
                          struct text *text);

// This does so for a member. The result lasts until the same member of any record is asked for.
static inline const char *jfr_text(struct jfr_reader *reader, const struct jfr_record *record,
                                   enum jfr_member member)
{
    const struct jfr_field *field = jfr_class_field(record->class, member);
    return field && !field->is_array
               ? jfr_name_item(reader, field, record->slots[member], &reader->texts[member])
               : NULL;
}

// This matches the member's text with a pattern, and is false if there is none.
bool jfr_text_matches(struct jfr_reader *reader, const struct jfr_record *record,
                      enum jfr_member member, const char *pattern);

// The result is NULL if there is no such thread, and otherwise lasts for the chunk.
struct jfr_thread *jfr_find_thread(struct jfr_reader *reader, const struct jfr_field *field,
                                   uint64_t key);

// This does so for a member. A thread writes its events in runs, so the last one is tried first.
static inline struct jfr_thread *jfr_thread(struct jfr_reader *reader,
                                            const struct jfr_record *record, enum jfr_member member)
{
    if (!jfr_has(record, member))
        return NULL;
    if (record->slots[member] != reader->last_thread_key || !reader->last_thread) {
        reader->last_thread_key = record->slots[member];
        reader->last_thread = jfr_find_thread(reader, jfr_class_field(record->class, member),
                                              reader->last_thread_key);
    }
    return reader->last_thread;
}

// The result is NULL if there is no such stack, and otherwise lasts until the next is asked for.
const struct event_stack *jfr_stack(struct jfr_reader *reader, const struct jfr_field *field,
                                    uint64_t key);

// This gives what all events have.
void jfr_read_occurrence(struct jfr_reader *reader, const struct jfr_record *event,
                         bool wants_stack, struct occurrence *occurrence);
