// A census lists a target's threads, the platform's and the virtual ones alike, as of one moment.
#pragma once

#include "core/stack/frames.h"

struct any_thread {
    uint64_t id;      // It is the one that people are shown.
    const char *name; // It is NULL if the thread has none.
    bool is_virtual;
    struct managed_thread managed;
    bool is_described; // The runtime has said whether it is one of its own.

    // This is the thread itself, or its carrier. A virtual thread that is not mounted has none.
    const struct thread *platform;
    struct any_thread *partner; // A carrier and its mounted thread have each other here.

    // Whoever looks into stacks and waits keeps the results here.
    const struct stack_group *stack;
    struct lock *awaited;
    enum lock_part part;
    bool is_suspended; // It would run, but for a pause of the runtime's.
};

// A zeroed census is empty.
struct census {
    struct program *program;

    // The platform's come first, in the target's order, and then the mounted ones.
    VECTOR(struct any_thread *) all;
    virtual_threads parked;
    struct map by_runtime_id;
    struct arena arena;
};

#define AUTO_CENSUS CLEANUP(census_deinit)

// This lists the platform's threads and those that they carry. What the runtime knows but the
// target lacks makes the result partial.
struct error *census_init(struct census *census, struct program *program, struct partial *partial)
    MUST_CHECK;
void census_deinit(struct census *census);

// This adds the virtual threads that are not mounted, for which the runtime may walk its heap.
struct error *census_add_parked(struct census *census, struct partial *partial) MUST_CHECK;

// This gives the id that struct lock_use has for the thread.
static inline uint64_t any_thread_runtime_id(const struct any_thread *thread)
{
    return thread->is_virtual ? thread->id | VIRTUAL_THREAD : thread->platform->own_id;
}

// The id is as in struct lock_use. The result is NULL if there is no such thread.
static inline struct any_thread *census_find(const struct census *census, uint64_t runtime_id)
{
    return map_get(&census->by_runtime_id, runtime_id);
}

// This visits a thread's frames, the innermost first. Unless `with_mounted` is set, those of a
// carrier begin below its virtual thread's.
struct error *any_thread_each_frame(struct program *program, const struct any_thread *thread,
                                    bool with_mounted, frame_visitor *visit, void *context,
                                    struct partial *partial) MUST_CHECK;

// This appends `thread 4711 "importer"` or `virtual thread 31`.
void text_append_any_thread(struct text *text, const struct any_thread *thread);
