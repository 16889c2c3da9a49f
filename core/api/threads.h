// How a plugin describes its threads.
#pragma once

#include "core/base/cell.h"
#include "core/base/vector.h"

// Where either kind of thread may be meant, the id of a virtual one has this bit added.
#define VIRTUAL_THREAD (UINT64_C(1) << 62)

// A thread that the runtime schedules itself, on platform threads that carry it in turn.
struct virtual_thread {
    uint64_t id;       // It is the runtime's own, and never 0.
    uint64_t object;   // `parked_frames` takes it.
    const char *name;  // It is NULL if the thread has none.
    const char *state; // It is in the language's words.
};

typedef VECTOR(struct virtual_thread) virtual_threads;

struct managed_thread {
    bool is_managed;
    uint64_t exception; // the object being thrown; 0 if none
    const char *name;   // NULL unless the runtime has its own for it
    const char *state;  // in the language's words; NULL if unknown
    struct cell managed_id;
    uint64_t object;  // It is the program's object for the thread, or 0.
    const char *role; // It is NULL unless the runtime records one; see struct role_rule.

    struct virtual_thread mounted; // Its id is 0 unless this thread is carrying one.
    const char *pinned_by;         // It says why that one cannot leave although it waits.
};

// A thread has the role of the first rule that matches it. A NULL role ends a table.
struct role_rule {
    const char *role;
    const char *function; // This glob matches any of the thread's frames, unless it is NULL.
    const char *name;     // This one matches its name, unless it is NULL.
};
