#include "runtimes/dotnet/nativeaot/vm/threads.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/common/thread_buffers.h"
#include "runtimes/dotnet/regions/regions.h"

static struct error *find_store(struct nativeaot *aot, uint64_t *store)
{
    uint64_t instance;
    if (aot->descriptor)
        return layout_get(&aot->layout, AOT_THREAD_STORE, store);
    TRY(layout_get(&aot->layout, AOT_RUNTIME_INSTANCE, &instance));
    return layout_read_word(&aot->layout, AOT_INSTANCE_THREAD_STORE, instance, store);
}

static struct error *read_list(void *context, thread_records *records)
{
    struct nativeaot *aot = context;
    struct layout *layout = &aot->layout;
    uint64_t store;
    struct thread_record record;
    TRY(find_store(aot, &store));
    TRY(layout_read_word(layout, AOT_STORE_THREADS, store, &record.address));
    struct list_guard guard = {.items = "threads"};
    while (record.address) {
        TRY(list_guard_step(&guard, record.address));
        TRY(layout_read_word(layout, AOT_THREAD_ID, record.address, &record.id));
        TRY(vector_push(records, record));
        TRY(layout_read_word(layout, AOT_THREAD_NEXT, record.address, &record.address));
    }
    return NULL;
}

struct error *threads_load(struct nativeaot *aot)
{
    return thread_table_load(&aot->threads, read_list, aot);
}

struct error *threads_add_allocation_contexts(struct nativeaot *aot, struct heap_map *map)
{
    uint64_t outer;
    uint64_t inner;
    TRY(thread_buffers_go_on_without(aot->target, map, threads_load(aot)));
    TRY(layout_get(&aot->layout, AOT_THREAD_CONTEXT, &outer));
    TRY(layout_get(&aot->layout, AOT_CONTEXT_BUFFER, &inner));
    vector_each (record, &aot->threads.records)
        TRY(gc_add_allocation_context(&aot->gc, record->address + outer + inner, map));
    return NULL;
}

struct error *thread_read_allocated(void *instance, uint64_t id, uint64_t *bytes)
{
    struct nativeaot *aot = instance;
    uint64_t record;
    uint64_t outer;
    uint64_t inner;
    TRY(thread_find_record(aot, id, &record));
    TRY(layout_get(&aot->layout, AOT_THREAD_CONTEXT, &outer));
    TRY(layout_get(&aot->layout, AOT_CONTEXT_BUFFER, &inner));
    return record ? gc_context_allocated(&aot->gc, record + outer + inner, bytes)
                  : error_create(ERROR_NOT_FOUND, "the thread has no allocation context");
}

struct error *thread_find_record(struct nativeaot *aot, uint64_t id, uint64_t *address)
{
    TRY(threads_load(aot));
    *address = thread_table_find(&aot->threads, id);
    return NULL;
}

static struct error *read_dispatch(struct nativeaot *aot, uint64_t record, uint64_t *dispatch)
{
    *dispatch = 0;
    return record ? layout_read_word(&aot->layout, AOT_THREAD_EXCEPTIONS, record, dispatch) : NULL;
}

struct error *thread_latest_dispatch(struct nativeaot *aot, uint64_t id, uint64_t *dispatch)
{
    uint64_t record;
    TRY(thread_find_record(aot, id, &record));
    return read_dispatch(aot, record, dispatch);
}

// To suspend a thread, the runtime swaps one of its return addresses for that of a stub. An
// epilogue may have moved the stub's address from its slot to the link register.
struct error *thread_restore_return(void *instance, const struct thread *thread, uint64_t slot,
                                    uint64_t *return_address)
{
    struct nativeaot *aot = instance;
    uint64_t record;
    uint64_t hijacked = 0;
    TRY(thread_find_record(aot, thread->own_id, &record));
    if (record)
        TRY(layout_read_word(&aot->layout, AOT_THREAD_HIJACKED_SLOT, record, &hijacked));
    uint64_t stub = 0;
    if (hijacked && !slot)
        TRY(target_read_word(aot->target, hijacked, &stub));
    bool is_swapped = hijacked && (slot ? hijacked == slot : stub == *return_address);
    return is_swapped
               ? layout_read_word(&aot->layout, AOT_THREAD_HIJACKED_RETURN, record, return_address)
               : NULL;
}

struct error *threads_each_id(void *instance, thread_id_visitor *visit, void *context)
{
    struct nativeaot *aot = instance;
    TRY(threads_load(aot));
    vector_each (thread, &aot->threads.records)
        TRY(visit(context, thread->id));
    return NULL;
}
