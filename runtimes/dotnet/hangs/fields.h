// This file reads the fields of the core library's locks, tasks and pools. Native AOT without its
// debug file has no names for them, so each is also known by its offset there.
#pragma once

#include "core/plugin.h"

enum library_field {
    THREAD_NAME,
    THREAD_STOPPED,
    THREAD_JOIN_EVENT,
    THREAD_HANDLE,
    THREAD_ID_OBJECT,
    THREAD_ID_NUMBER,
    LOCK_OWNER,
    LOCK_STATE,
    LOCK_RECURSION,
    CONDITION_LOCK,
    READ_WRITE_ID,
    READ_WRITE_WRITER,
    READ_WRITE_UPGRADER,
    READ_WRITE_OWNERS,
    READING_NEXT,
    READING_LOCK,
    READING_COUNT,
    SEMAPHORE_FIRST_TASK,
    SEMAPHORE_NEXT_TASK,
    WAIT_HANDLE_SAFE,
    SAFE_HANDLE_VALUE,
    WAITABLE_OWNERSHIP,
    OWNERSHIP_THREAD,
    TASK_FLAGS,
    TASK_CONTINUATION,
    TASK_STATE,
    CONTINUATION_NEXT,
    CONTINUATION_RESUME,
    POOL_LEAST,
    POOL_MOST,
    POOL_COUNTS,
    QUEUE_HEAD,
    SEGMENT_SLOTS,
    SEGMENT_NEXT,
    OWN_QUEUE_SLOTS,
};

// The object must be of the field's class. The bits are 0 if the object's address is 0.
struct error *library_read(struct heap *heap, uint64_t object, enum library_field field,
                           uint64_t *bits) MUST_CHECK;

// This finds the object of a static field, by its type if fields have no names. The result is
// zeroed if there is none.
struct error *library_find_static(struct heap *heap, const char *owner, const char *name,
                                  const char *type, struct heap_object *object) MUST_CHECK;

// The result is false for an object that has no type, or whose type has no name.
bool object_type_matches(struct heap *heap, const struct heap_object *object, const char *glob);

// This also looks at base classes and interfaces.
bool object_inherits(struct heap *heap, const struct heap_object *object, const char *glob);
