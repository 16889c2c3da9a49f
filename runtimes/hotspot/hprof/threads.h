// This file reads the threads of an HPROF file, with their frames and what those refer to.
#pragma once

#include "runtimes/hotspot/hprof/instance.h"

#define NO_VIRTUAL_FRAMES                                                                          \
    "the heap dump lacks the frames of virtual threads, as those of JDK 21 do; take a core"

// The first lists the threads, before the heap is mapped. The second gives the target those of the
// platform.
struct error *dump_list_threads(struct heap_dump *dump) MUST_CHECK;
struct error *dump_add_threads(struct heap_dump *dump) MUST_CHECK;

// The result is NULL if the file lists no such thread.
const struct dumped_thread *dump_thread_at(const struct heap_dump *dump, uint64_t object);

static inline size_t dumped_frame_count(const struct heap_dump *dump,
                                        const struct dumped_thread *thread)
{
    return thread->frames.size / dump->index.records.id_size;
}

// The depth must be that of one of the thread's frames.
struct error *dumped_frame_source(struct heap_dump *dump, const struct dumped_thread *thread,
                                  size_t depth, const struct source_position **source) MUST_CHECK;

// These are hooks of the facets for threads and for code.
struct error *dump_describe_thread(void *instance, uint64_t id, struct managed_thread *thread)
    MUST_CHECK;
struct error *dump_virtual_threads(void *instance, virtual_threads *threads,
                                   struct partial *partial) MUST_CHECK;
struct error *dump_listed_frames(void *instance, uint64_t id, physical_frame_visitor *visit,
                                 void *context) MUST_CHECK;
struct error *dump_parked_frames(void *instance, uint64_t object, physical_frame_visitor *visit,
                                 void *context) MUST_CHECK;
struct error *dump_frame_sources(void *instance, const struct physical_frame *frame,
                                 struct source_chain *chain) MUST_CHECK;
struct error *dump_frame_locals(void *instance, const struct physical_frame *frame, size_t inlined,
                                local_visitor *visit, void *context) MUST_CHECK;
struct error *dump_stack_roots(void *instance, const struct thread *thread,
                               struct mapped_frame *frames, size_t count, frame_root_visitor *visit,
                               void *context) MUST_CHECK;
