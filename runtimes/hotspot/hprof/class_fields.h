// The JDK's heap dumps lack the fields of each java.lang.Class. This file says what those may hold.
#pragma once

#include "runtimes/hotspot/hprof/instance.h"

struct error *dump_describe_unlisted_roots(struct heap_dump *dump, struct unlisted_roots *unlisted)
    MUST_CHECK;
enum orphan_kind dump_judge_orphans(const struct hprof_class *class);

// A class holds the values that each ClassValue has for it in a map, which this visits as a root.
struct error *dump_class_value_roots(struct heap_dump *dump, struct heap *heap, root_visitor *visit,
                                     void *context) MUST_CHECK;
