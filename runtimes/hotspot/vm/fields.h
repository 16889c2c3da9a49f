// This file reads the fields that a class declares in Java. Those that the JVM adds for itself are
// left out.
#pragma once

#include "runtimes/hotspot/vm/classes.h"

struct java_field {
    const char *name;
    const struct type *type;

    // The offset is in an instance or, for a static field, in its class's java.lang.Class.
    uint32_t offset;

    bool is_static;
};

// This fills in the class's fields, unless that has been done. The class must not be an array's.
struct error *class_load_fields(struct hotspot *jvm, struct java_class *class) MUST_CHECK;

// This gives the type in which a field or an element with this descriptor is stored.
struct error *descriptor_stored_type(struct hotspot *jvm, const char *descriptor,
                                     const struct type **result) MUST_CHECK;

// This finds a class with its fields, and the java.lang.Class that holds the static ones. The
// mirror is 0 for an array's class, which has no fields, and for one that is still being loaded.
struct error *class_find_statics(struct hotspot *jvm, uint64_t address, struct java_class **class,
                                 uint64_t *mirror) MUST_CHECK;
