// What an object stands for where its fields do not say it plainly: a delegate's method, a class's
// name, a weak reference's target, a builder's text, or a date.
#pragma once

#include "core/heap/objects/object.h"

enum summary_kind {
    SUMMARY_NONE,
    SUMMARY_METHOD, // The method is in `text`.
    SUMMARY_NAME,   // The type's name is in `text`.
    SUMMARY_TARGET, // The reference is in `value`.
    SUMMARY_TEXT,   // The characters are in `pieces`.
    SUMMARY_VALUE,  // It is in `text`, and if it is a number, in `value` too.
};

struct object_summary {
    enum summary_kind kind;
    struct text text;
    struct value value;
    VECTOR(struct string_contents) pieces;
};

#define AUTO_SUMMARY CLEANUP(summary_deinit)

void summary_deinit(struct object_summary *summary);

// This makes it the summary of a class, unless the name is NULL.
void summary_set_name(struct object_summary *summary, const char *name);

// The summary must be zeroed. An object that is damaged, or lacks names for its fields, has none.
struct error *object_summarise(struct heap *heap, const struct heap_object *object,
                               struct object_summary *summary) MUST_CHECK;

// This is the name by which it is reached, as if it were a field: "Method". It is "" for none.
const char *summary_name(const struct object_summary *summary);

// This is the length of a builder's text, in units.
uint64_t summary_length(const struct object_summary *summary);

// This gives the summary as a field's value, whose text lasts as long as the summary. A builder's
// text is cut after `limit` units.
struct error *summary_value(struct heap *heap, struct object_summary *summary, uint64_t limit,
                            struct value *value) MUST_CHECK;
