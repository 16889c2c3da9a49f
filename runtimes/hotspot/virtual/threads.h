// This file finds virtual threads, their states, and the frames that they have left in the heap.
#pragma once

#include "runtimes/hotspot/frames/links.h"
#include "runtimes/hotspot/virtual/chunks.h"

#define VIRTUAL_THREAD_CLASS "java.lang.VirtualThread"

// These are hooks of struct threads_facet.
struct error *java_virtual_threads(void *instance, virtual_threads *threads,
                                   struct partial *partial) MUST_CHECK;
struct error *java_parked_frames(void *instance, uint64_t object, physical_frame_visitor *visit,
                                 void *context) MUST_CHECK;

// The state stays NULL for a thread that has not started or has ended. `is_pinned` says that it has
// parked without leaving its carrier.
struct error *virtual_thread_read(struct hotspot *jvm, struct heap *heap,
                                  const struct heap_object *object, struct virtual_thread *thread,
                                  bool *is_pinned) MUST_CHECK;

struct known_state {
    const char *constant; // VirtualThread has a constant of this name.
    const char *state;    // It is as in struct virtual_thread.
    bool is_pinned;
};

// This gives the meaning of the field `state` of a virtual thread, whose Klass is `class`.
struct error *virtual_state_find(struct hotspot *jvm, uint64_t class, uint64_t number,
                                 const struct known_state **state) MUST_CHECK;

// This finds the chunk that has the innermost frames of a thread or its continuation. Its address
// is 0 if there is none.
struct error *virtual_thread_top_chunk(struct hotspot *jvm, uint64_t object, struct window *window,
                                       struct chunk *chunk) MUST_CHECK;

typedef VECTOR(struct physical_frame) physical_frames;

// This lists the frames of the chunk in the window and of its parents, the innermost first. It is
// for a process that runs, and fails unless they end as a virtual thread's stack does.
struct error *chunks_list_frames(struct hotspot *jvm, struct window *window, struct chunk chunk,
                                 physical_frames *frames) MUST_CHECK;

// This does the work of java_virtual_threads(), given the class of virtual threads.
struct error *virtual_threads_list(struct hotspot *jvm, uint64_t class, virtual_threads *threads,
                                   struct partial *partial) MUST_CHECK;
