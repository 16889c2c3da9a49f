#include "runtimes/hotspot/hangs/biased_locks.h"

#include "runtimes/hotspot/stack_maps/frame_locks.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    BIAS_MASK = 7,
    BIASED = 5,
};

struct holder {
    struct java_search *search;
    uint64_t id;
};

// A thread may have entered a lock in several of its frames.
static struct error *visit_object(void *context, uint64_t object)
{
    const struct holder *holder = context;
    struct java_search *search = holder->search;
    uint64_t mark;
    TRY(target_read_word(search->jvm->target, object, &mark));
    if ((mark & BIAS_MASK) != BIASED || map_get(&search->seen, object))
        return NULL;
    TRY(map_put(&search->seen, object, search));
    struct lock_use use = {.object = object, .kind = LOCK_MONITOR, .thread = holder->id};
    return search->visit(search->context, &use);
}

static struct error *visit_frame(void *context, const struct physical_frame *frame)
{
    struct holder *holder = context;
    return partial_go_on_without(holder->search->partial, "biased locks",
                                 frame_each_lock(holder->search->jvm, frame, visit_object, holder));
}

struct error *biased_locks_visit_holders(struct java_search *search)
{
    struct hotspot *jvm = search->jvm;
    if (!jvm->biases_locks)
        return NULL;
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    vector_each (thread, target_threads(jvm->target)) {
        struct holder holder = {search, thread->own_id};
        if (thread_table_find(&jvm->threads, thread->own_id))
            TRY(stack_unwind(jvm->program, thread, visit_frame, &holder, search->partial));
    }
    return NULL;
}
