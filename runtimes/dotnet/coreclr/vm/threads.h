// This file reads the runtime's records of its living threads.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This fills in the instance's table, unless that has been done since the process last ran.
struct error *clr_threads_load(struct coreclr *clr) MUST_CHECK;

// The address is 0 for a thread that the runtime does not know.
struct error *clr_thread_find(struct coreclr *clr, uint64_t id, uint64_t *address) MUST_CHECK;

struct error *clr_threads_add_contexts(struct coreclr *clr, struct heap_map *map) MUST_CHECK;
struct error *clr_thread_allocated(void *instance, uint64_t id, uint64_t *bytes) MUST_CHECK;

// This is an exception that a thread is throwing.
struct clr_dispatch {
    uint64_t record; // From .NET 9 on, the record is on the stack.
    // This is the slot that refers to the object, which from .NET 11 on is in the record. The slot
    // or its contents are 0 until the object has been made.
    uint64_t handle;
    // This is the instruction, if the processor raised the exception, or else 0.
    uint64_t faulted_at;
};

typedef VECTOR(struct clr_dispatch) clr_dispatches;

// The latest exception comes first.
struct error *clr_thread_exceptions(struct coreclr *clr, uint64_t thread,
                                    clr_dispatches *dispatches) MUST_CHECK;

// These are the `describe_thread` of struct threads_facet, and the `restore_return` of struct
// code_facet.
struct error *clr_thread_describe(void *instance, uint64_t id, struct managed_thread *thread)
    MUST_CHECK;
struct error *clr_thread_restore_return(void *instance, const struct thread *thread, uint64_t slot,
                                        uint64_t *return_address) MUST_CHECK;

// This is the `thread_ids` of struct threads_facet.
struct error *clr_threads_each_id(void *instance, thread_id_visitor *visit, void *context)
    MUST_CHECK;
