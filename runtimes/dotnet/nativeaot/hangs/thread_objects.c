#include "runtimes/dotnet/nativeaot/hangs/thread_objects.h"

#include "runtimes/dotnet/hangs/search.h"
#include "runtimes/dotnet/nativeaot/heap/roots.h"
#include "runtimes/dotnet/nativeaot/vm/threads.h"

struct own_objects {
    struct heap *heap;
    struct managed_thread *thread;
    VECTOR(uint64_t) candidates;
};

static struct error *note_own_object(void *context, const struct root *root)
{
    struct own_objects *own = context;
    struct heap_object object;
    TRY(heap_read_object(own->heap, root->object, &object));
    if (object_type_matches(own->heap, &object, THREADING "Thread"))
        return vector_push(&own->candidates, object.address);
    if (!object_type_matches(own->heap, &object, THREADING "ManagedThreadId"))
        return NULL;
    own->thread->managed_id = cell_unsigned(0);
    return library_read(own->heap, object.address, THREAD_ID_NUMBER, &own->thread->managed_id.bits);
}

// A thread keeps its id and its object among its statics, where the program may keep others too.
static struct error *find_own_objects(struct nativeaot *aot, const struct thread_record *record,
                                      struct own_objects *own)
{
    struct managed_thread *thread = own->thread;
    TRY(program_heap(aot->program, &own->heap));
    TRY(roots_each_of_thread(aot, own->heap, record, note_own_object, own));
    vector_each (candidate, &own->candidates) {
        uint64_t id;
        TRY(thread_object_read_id(own->heap, *candidate, &id));
        thread->object = id == thread->managed_id.bits ? *candidate : thread->object;
    }
    return thread_object_read_name(own->heap, thread->object, heap_arena(own->heap), &thread->name);
}

struct error *thread_describe(void *instance, uint64_t id, struct managed_thread *thread)
{
    struct nativeaot *aot = instance;
    uint64_t record;
    uint64_t dispatch;
    TRY(thread_find_record(aot, id, &record));
    thread->is_managed = record != 0;
    struct own_objects own = {.thread = thread};
    struct error *error =
        record ? find_own_objects(aot, &(struct thread_record){.id = id, .address = record}, &own)
               : NULL;
    vector_deinit(&own.candidates);
    TRY(error_keep_fatal(error));
    TRY(thread_latest_dispatch(aot, id, &dispatch));
    return dispatch ? layout_read_word(&aot->layout, AOT_EXCEPTION_INFO_OBJECT, dispatch,
                                       &thread->exception)
                    : NULL;
}
