// This file finds where a blocked thread waits: the call into the library that began the wait, and
// the objects that the frames of that call have in hand. No lock lists its waiters, so this is how
// they are found.
#pragma once

#include "runtimes/dotnet/hangs/search.h"

enum wait_call {
    CALL_NONE,
    CALL_RUNTIME, // The program has called native code of the runtime's, and nothing says which.
    CALL_MONITOR,
    CALL_LOCK,
    CALL_CLASS,
    CALL_CONDITION,
    CALL_READ,
    CALL_WRITE,
    CALL_SEMAPHORE,
    CALL_LATCH,
    CALL_EVENT,
    CALL_HANDLE,
    CALL_JOIN,
    CALL_TASK,
};

struct held_object {
    struct heap_object object;
    struct stack_reference place;
};

struct wait_site {
    const struct thread *thread;
    enum wait_call call;
    size_t frame;                       // This is the index of the call's physical frame.
    bool is_in_lock;                    // It has come to wait for a Lock, whatever it called.
    struct address_range native_frames; // These are at the top of the stack.
    VECTOR(struct held_object) objects; // These come from the whole stack, the innermost first.
};

// The call is CALL_NONE unless the thread is blocked.
struct error *wait_site_init(struct wait_site *site, struct heap *heap, const struct thread *thread)
    MUST_CHECK;
void wait_site_deinit(struct wait_site *site);

// This reads the objects on the thread's stack, even if the site has no call.
struct error *wait_site_read_objects(struct wait_site *site, struct heap *heap) MUST_CHECK;

typedef bool object_test(void *context, const struct heap_object *object);

// This gives the object that passes the test, among those that the call's frames have, or else its
// caller's. It is 0 if there is none, or if only words that may be stale point at several.
uint64_t wait_site_find(const struct wait_site *site, object_test *passes, void *context);
