// Java methods by name and line: "java.lang.Thread.run".
#pragma once

#include "runtimes/hotspot/vm/instance.h"

struct java_method {
    const char *name;
    uint64_t holder;  // It is the Klass that declares the method.
    const char *file; // NULL if its class does not say
    struct address_range bytecode;
    bool has_lines;
    bool is_library; // of the JDK
};

// It lives as long as the instance. Fails if the address is no Method's.
struct error *method_find_record(struct hotspot *jvm, uint64_t address,
                                 const struct java_method **result) MUST_CHECK;

// `position` counts from the start of its bytecode.
struct error *method_source(struct hotspot *jvm, uint64_t address, uint64_t position,
                            struct source_position *source) MUST_CHECK;
