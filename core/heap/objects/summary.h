// A summary says what an object stands for where its fields do not say it plainly: a delegate's
// method, a class's name, a weak reference's target, a builder's text, or a date.
#pragma once

#include "core/api/objects.h"
#include "core/heap/objects/object.h"

#define AUTO_SUMMARY CLEANUP(summary_deinit)

void summary_deinit(struct object_summary *summary);

// The summary must be zeroed. An object that is damaged, or lacks names for its fields, has none.
struct error *object_summarise(struct heap *heap, const struct heap_object *object,
                               struct object_summary *summary) MUST_CHECK;

// This gives the name by which the summary is reached, as if it were a field: "Method". The name is
// "" if there is no summary.
const char *summary_name(const struct object_summary *summary);

// This is the length of a builder's text, in units.
uint64_t summary_length(const struct object_summary *summary);

// This gives the summary as a field's value, whose text lasts as long as the summary. A builder's
// text is cut after `limit` units.
struct error *summary_value(struct heap *heap, struct object_summary *summary, uint64_t limit,
                            struct value *value) MUST_CHECK;
