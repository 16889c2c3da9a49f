// This file reads the two forms of a Throwable's stack. The frames' names live as long as the
// instance.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

typedef VECTOR(struct source_position) position_vector;

// This appends the frames that the JVM recorded when the Throwable was made.
struct error *backtrace_read(struct hotspot *jvm, struct heap *heap, uint64_t backtrace,
                             position_vector *frames) MUST_CHECK;

// This appends the frames of an array of StackTraceElements, which the program has asked for or has
// set.
struct error *stack_trace_read(struct hotspot *jvm, struct heap *heap, uint64_t elements,
                               position_vector *frames) MUST_CHECK;

// This appends the text of the String at the address, unless that is 0.
struct error *java_append_string(struct heap *heap, uint64_t address, struct text *text) MUST_CHECK;

// The array is empty if the address is 0.
struct error *java_read_array(struct heap *heap, uint64_t address, struct array_contents *array)
    MUST_CHECK;
