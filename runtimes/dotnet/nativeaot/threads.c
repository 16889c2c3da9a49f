#include "runtimes/dotnet/nativeaot/threads.h"

enum {
    MOST_THREADS = 1 << 20
};

void threads_destroy(struct threads *threads)
{
    if (threads)
        vector_deinit(&threads->records);
    free(threads);
}

static struct error *read_list(struct layout *layout, struct threads *threads)
{
    uint64_t instance;
    uint64_t store;
    struct thread_record record;
    TRY(layout_get(layout, AOT_RUNTIME_INSTANCE, &instance));
    TRY(layout_read_word(layout, AOT_INSTANCE_THREAD_STORE, instance, &store));
    TRY(layout_read_word(layout, AOT_STORE_THREADS, store, &record.address));
    while (record.address) {
        if (threads->records.count == MOST_THREADS)
            return error_create(ERROR_CORRUPT,
                                "the runtime's list of threads has no end; take another dump");
        TRY(layout_read_word(layout, AOT_THREAD_ID, record.address, &record.id));
        TRY(vector_push(&threads->records, record));
        TRY(layout_read_word(layout, AOT_THREAD_NEXT, record.address, &record.address));
    }
    vector_sort_by_key(&threads->records);
    return NULL;
}

struct error *threads_load(struct nativeaot *aot, const struct threads **result)
{
    if (!aot->threads) {
        struct threads *threads = ALLOCATED(calloc(1, sizeof(*threads)));
        struct error *error = read_list(&aot->layout, threads);
        if (error) {
            threads_destroy(threads);
            return error;
        }
        aot->threads = threads;
    }
    *result = aot->threads;
    return NULL;
}

struct error *threads_add_allocation_contexts(struct nativeaot *aot, struct heap_map *map)
{
    const struct threads *threads;
    uint64_t outer;
    uint64_t inner;
    TRY(threads_load(aot, &threads));
    TRY(layout_get(&aot->layout, AOT_THREAD_CONTEXT, &outer));
    TRY(layout_get(&aot->layout, AOT_CONTEXT_BUFFER, &inner));
    vector_each (record, &threads->records)
        TRY(gc_add_allocation_context(&aot->gc, record->address + outer + inner, map));
    return NULL;
}

// 0 for a thread that the runtime does not know.
static struct error *find_record(struct nativeaot *aot, uint64_t id, uint64_t *address)
{
    const struct threads *threads;
    TRY(threads_load(aot, &threads));
    const struct thread_record *record = vector_floor(&threads->records, id);
    *address = record && record->id == id ? record->address : 0;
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
    TRY(find_record(aot, id, &record));
    return read_dispatch(aot, record, dispatch);
}

struct error *thread_describe(void *instance, uint64_t id, struct managed_thread *thread)
{
    struct nativeaot *aot = instance;
    uint64_t record;
    uint64_t dispatch;
    TRY(find_record(aot, id, &record));
    thread->is_managed = record != 0;
    TRY(read_dispatch(aot, record, &dispatch));
    return dispatch ? layout_read_word(&aot->layout, AOT_EXCEPTION_INFO_OBJECT, dispatch,
                                       &thread->exception)
                    : NULL;
}

// To suspend a thread, the runtime swaps one of its return addresses for that of a stub.
struct error *thread_restore_return(void *instance, const struct thread *thread, uint64_t slot,
                                    uint64_t *return_address)
{
    struct nativeaot *aot = instance;
    uint64_t record;
    uint64_t hijacked = 0;
    TRY(find_record(aot, thread->own_id, &record));
    if (record)
        TRY(layout_read_word(&aot->layout, AOT_THREAD_HIJACKED_SLOT, record, &hijacked));
    return hijacked == slot
               ? layout_read_word(&aot->layout, AOT_THREAD_HIJACKED_RETURN, record, return_address)
               : NULL;
}
