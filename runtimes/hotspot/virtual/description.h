// This file says what a Java thread is called, what state it is in, and which virtual thread it
// carries.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `describe_thread` hook of struct threads_facet.
struct error *java_thread_describe(void *instance, uint64_t id, struct managed_thread *thread)
    MUST_CHECK;

// This fills in what a platform thread's java.lang.Thread says.
struct error *java_thread_describe_object(struct hotspot *jvm, uint64_t address,
                                          struct managed_thread *thread) MUST_CHECK;
