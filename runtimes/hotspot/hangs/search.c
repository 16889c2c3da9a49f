#include "runtimes/hotspot/hangs/search.h"

#include "runtimes/hotspot/hangs/rows.h"
#include "runtimes/hotspot/virtual/threads.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/threads.h"

void java_search_deinit(struct java_search *search)
{
    vector_deinit(&search->lockers);
    map_deinit(&search->seen);
    map_deinit(&search->queued);
    map_deinit(&search->futures);
    arena_deinit(&search->arena);
}

struct error *java_thread_lock_id(struct hotspot *jvm, struct heap *heap,
                                  const struct heap_object *thread, uint64_t *id)
{
    *id = 0;
    if (object_is_a(heap, thread, VIRTUAL_THREAD_CLASS)) {
        struct virtual_thread virtual;
        bool is_pinned;
        TRY(virtual_thread_read(jvm, heap, thread, &virtual, &is_pinned));
        *id = virtual.state ? virtual.id | VIRTUAL_THREAD : 0;
        return NULL;
    }
    return jvm->reader->thread_id(jvm, heap, thread, id);
}

struct error *java_search_visit_thread(struct java_search *search, struct lock_use use,
                                       uint64_t thread)
{
    struct heap_object object;
    TRY(heap_read_object(search->heap, thread, &object));
    TRY(java_thread_lock_id(search->jvm, search->heap, &object, &use.thread));
    use.has_ended = !use.thread;
    if (use.has_ended)
        TRY(java_thread_name(search->jvm, search->heap, &object, &use.ended_name));
    return search->visit(search->context, &use);
}

static struct error *act_for_mounted(struct java_search *search, struct locker *locker)
{
    struct heap_object object;
    uint64_t mounted;
    uint64_t id;
    TRY(java_thread_mounted(search->jvm, locker->record.address, &mounted));
    if (!mounted)
        return NULL;
    TRY(heap_read_object(search->heap, mounted, &object));
    TRY(java_thread_lock_id(search->jvm, search->heap, &object, &id));
    if (id) {
        locker->id = id;
        locker->object = mounted;
    }
    return NULL;
}

struct error *java_search_init(struct java_search *search)
{
    struct layout *layout = &search->jvm->layout;
    AUTO_VECTOR thread_records threads = {0};
    TRY(java_threads_list(search->jvm, &threads));
    vector_each (thread, &threads) {
        struct locker locker = {.id = thread->id, .record = *thread};
        uint64_t size;
        TRY(jvm_read_handle(search->jvm, JVM_THREAD_OBJECT, thread->address, &locker.object));
        TRY(layout_read_word(layout, JVM_THREAD_STACK_BASE, thread->address, &locker.stack.end));
        TRY(layout_read_word(layout, JVM_THREAD_STACK_SIZE, thread->address, &size));
        locker.stack.start = locker.stack.end - size;
        if (error_consume(
                layout_read_word(layout, JVM_THREAD_OWNER_ID, thread->address, &locker.owner_id)))
            locker.owner_id = thread->address;
        TRY(partial_go_on_without(search->partial, "virtual threads",
                                  act_for_mounted(search, &locker)));
        TRY(vector_push(&search->lockers, locker));
    }
    return NULL;
}
