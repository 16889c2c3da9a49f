// This file reads the JVM's list of the threads that can run Java.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// The list is read afresh on each call, so it serves while the process runs.
struct error *java_threads_list(void *instance, thread_records *threads) MUST_CHECK;

// This reads the id that the operating system has for any of the JVM's threads. It is 0 before the
// thread has started.
struct error *jvm_thread_read_id(struct hotspot *jvm, uint64_t address, uint64_t *id) MUST_CHECK;

// This reads the registers with which a thread that is in the JVM or in native code left Java. None
// is known if it has no Java frame.
struct error *java_thread_last_frame(struct hotspot *jvm, uint64_t address,
                                     struct registers *registers) MUST_CHECK;

// This reads the same registers from any JavaFrameAnchor.
struct error *java_anchor_read(struct hotspot *jvm, uint64_t anchor, struct registers *registers)
    MUST_CHECK;

// The thread has stopped where a function of the JVM's begins. This gives an argument, from 0 on.
static inline uint64_t jvm_argument(const struct hotspot *jvm, const struct thread *thread,
                                    unsigned position)
{
    return thread->registers.values[target_argument_register(jvm->target, position)];
}

// This gives the object of the virtual thread that a JavaThread carries, or 0.
struct error *java_thread_mounted(struct hotspot *jvm, uint64_t record, uint64_t *object)
    MUST_CHECK;

// These read a java.lang.Thread, and fail with ERROR_NOT_FOUND for any other object. A name lasts
// as long as the instance, and is NULL if it is empty.
struct error *java_thread_field(struct heap *heap, const struct heap_object *object,
                                const char *name, uint64_t *bits) MUST_CHECK;
struct error *java_thread_name(struct hotspot *jvm, struct heap *heap,
                               const struct heap_object *object, const char **name) MUST_CHECK;

// This is the `thread_ids` hook of struct threads_facet.
struct error *java_threads_each_id(void *instance, thread_id_visitor *visit, void *context)
    MUST_CHECK;
