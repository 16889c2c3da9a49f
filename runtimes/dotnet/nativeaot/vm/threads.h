// This file reads the runtime's records of the threads that have run managed code.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This fills in the instance's table, unless that has been done since the process last ran.
struct error *threads_load(struct nativeaot *aot) MUST_CHECK;

struct error *threads_add_allocation_contexts(struct nativeaot *aot, struct heap_map *map)
    MUST_CHECK;

// The address is 0 if the runtime does not know the thread.
struct error *thread_read_allocated(void *instance, uint64_t id, uint64_t *bytes) MUST_CHECK;

struct error *thread_find_record(struct nativeaot *aot, uint64_t id, uint64_t *address) MUST_CHECK;

// This gives the ExInfo of the exception that the thread is throwing, or 0 if there is none.
struct error *thread_latest_dispatch(struct nativeaot *aot, uint64_t id, uint64_t *dispatch)
    MUST_CHECK;

// This is the `restore_return` of struct code_facet.
struct error *thread_restore_return(void *instance, const struct thread *thread, uint64_t slot,
                                    uint64_t *return_address) MUST_CHECK;

// This is the `thread_ids` of struct threads_facet.
struct error *threads_each_id(void *instance, thread_id_visitor *visit, void *context) MUST_CHECK;
