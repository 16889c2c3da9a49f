// This file finds the names of Java methods, such as "java.lang.Thread.run", and their lines.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

struct java_method {
    const char *name;
    uint64_t holder;  // It is the Klass that declares the method.
    const char *file; // It is NULL if the method has no lines, or its class names no file.
    struct address_range bytecode;
    bool has_lines;
    bool is_library; // The method is one of the JDK's.
};

// The result lives as long as the instance. This fails if the address is no Method's.
struct error *method_find_record(struct hotspot *jvm, uint64_t address,
                                 const struct java_method **result) MUST_CHECK;

// `position` counts from the start of the method's bytecode.
struct error *method_source(struct hotspot *jvm, uint64_t address, uint64_t position,
                            struct source_position *source) MUST_CHECK;

// This goes by the qualified name alone.
bool method_is_of_jdk(const char *method);
