// This facet describes the runtime's threads, virtual ones included.
#pragma once

#include "core/api/code.h"
#include "core/base/cell.h"

// Where either kind of thread may be meant, the id of a virtual one has this bit added.
#define VIRTUAL_THREAD (UINT64_C(1) << 62)

// A virtual thread is one that the runtime schedules itself, on platform threads that carry it in
// turn.
struct virtual_thread {
    uint64_t id;       // The id is the runtime's own, and is never 0.
    uint64_t object;   // Core passes this object to `parked_frames`.
    const char *name;  // It is NULL if the thread has none.
    const char *state; // The state is in the language's words.
};

typedef VECTOR(struct virtual_thread) virtual_threads;

struct managed_thread {
    bool is_managed;
    uint64_t exception; // This is the object that is being thrown, or 0.
    const char *name;   // The name is NULL unless the runtime has its own for the thread.
    const char *state;  // The state is in the language's words, or is NULL if unknown.
    struct cell managed_id;
    uint64_t object;  // It is the program's object for the thread, or 0.
    const char *role; // It is NULL unless the runtime records one; see struct role_rule.

    struct virtual_thread mounted; // Its id is 0 unless this thread is carrying one.
    const char *pinned_by;         // It says why that one cannot leave although it waits.
};

// A thread has the role of the first rule that matches it. A rule without a function does not match
// a thread that runs the program's own code. A NULL role ends a table.
struct role_rule {
    const char *role;
    const char *function; // This glob matches any of the thread's frames, unless it is NULL.
    const char *name;     // This one matches its name, unless it is NULL.
};

typedef struct error *thread_id_visitor(void *context, uint64_t id);

// An id in these hooks is the one that the process has for the thread, which is its `own_id`.
struct threads_facet {
    uint32_t size; // It is sizeof(struct threads_facet), as the plugin was compiled.

    // This describes a thread. It must zero the record for one that the runtime does not know. Core
    // then does not search that thread's stack for roots, unless `thread_ids` fails or gives a
    // thread that the target lacks.
    struct error *(*describe_thread)(void *instance, uint64_t id, struct managed_thread *thread);

    // This visits the living threads that may run managed code, so that core can tell whether a
    // dump has them all.
    struct error *(*thread_ids)(void *instance, thread_id_visitor *visit, void *context);

    // This appends every virtual thread that has started and not ended, mounted or not. A plugin
    // that has it must have `parked_frames` too.
    struct error *(*virtual_threads)(void *instance, virtual_threads *threads,
                                     struct partial *partial);

    // This visits the frames that a virtual thread has left in the heap, the innermost first.
    struct error *(*parked_frames)(void *instance, uint64_t object, physical_frame_visitor *visit,
                                   void *context);

    const struct role_rule *role_rules;

    // This stands in for `parked_frames` in a sampled stack, right after `unwind` has given the
    // frame `parked_callees`. It fails if the frames may have changed since the sample.
    struct error *(*sampled_parked_frames)(void *instance, uint64_t object,
                                           physical_frame_visitor *visit, void *context);

    // This stands in for unwinding where a file lists its threads' frames. It visits those of one
    // thread, the innermost first. They have no address, and `frame_sources` names them.
    struct error *(*listed_frames)(void *instance, uint64_t id, physical_frame_visitor *visit,
                                   void *context);
};

// This appends `thread 4711 "importer"`, for the id that people are shown.
struct error *thread_append_label(struct program *program, uint64_t id, struct text *text)
    MUST_CHECK;

// This visits the frames of a virtual thread that is not mounted, by its object.
struct error *parked_each_frame(struct program *program, uint64_t object, frame_visitor *visit,
                                void *context, struct partial *partial) MUST_CHECK;
