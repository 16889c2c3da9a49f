// This file finds virtual threads, their states, and the frames that they have left in the heap.
#pragma once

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

// This finds the chunk that has the thread's innermost frames. Its address is 0 if there is none.
struct error *virtual_thread_top_chunk(struct hotspot *jvm, struct heap *heap, uint64_t object,
                                       struct window *window, struct chunk *chunk) MUST_CHECK;
