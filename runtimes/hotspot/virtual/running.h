// This file reads the JDK's own objects without a map of the heap, which a running process would
// outdate at once. An object may move at any time, so each read begins with a check of its class.
#pragma once

#include "runtimes/hotspot/vm/classes.h"

struct error *running_class_address(struct hotspot *jvm, uint64_t object, uint64_t *class)
    MUST_CHECK;

struct error *running_class(struct hotspot *jvm, uint64_t object, struct java_class **class)
    MUST_CHECK;

// These two find a field that the object's class declares or inherits, or fail with
// ERROR_NOT_FOUND. The name must be a literal. A reference is decoded.
struct error *running_offset(struct hotspot *jvm, uint64_t object, const char *name,
                             uint64_t *offset) MUST_CHECK;
struct error *running_field(struct hotspot *jvm, uint64_t object, const char *name, uint64_t *bits)
    MUST_CHECK;

// This does the same for a static field of a Klass.
struct error *running_static(struct hotspot *jvm, uint64_t class, const char *name, uint64_t *bits)
    MUST_CHECK;

// This gives the address of an array's first element, and their number.
struct error *running_array(struct hotspot *jvm, uint64_t array, uint64_t *first, uint64_t *length)
    MUST_CHECK;
