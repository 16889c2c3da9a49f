#include "runtimes/hotspot/hprof/locks.h"

#include "runtimes/hotspot/hangs/future_waits.h"
#include "runtimes/hotspot/hangs/synchronizers.h"
#include "runtimes/hotspot/hprof/threads.h"

enum {
    DEEPEST_JOIN = 4 // Thread.join is among so many innermost frames.
};

// A thread that is in a native method counts as runnable, even while the system makes it wait.
static const struct wait_rule native_waits[] = {
    {"java.lang.Object.wait*", LOCK_CONDITION},
    {"java.lang.ref.Reference.waitForReferencePendingList", LOCK_CONDITION},
    {"java.lang.Thread.sleep*", LOCK_SLEEP},
    {"java.io.FileInputStream.readBytes", LOCK_IO},
    {"java.net.*.accept*", LOCK_IO},
    {"java.net.*.socket*", LOCK_IO},
    {"sun.nio.ch.*.accept*", LOCK_IO},
    {"sun.nio.ch.*.read0", LOCK_IO},
    {"sun.nio.ch.EPoll*ait", LOCK_IO},
    {"sun.nio.ch.Net.poll", LOCK_IO},
    {"sun.nio.fs.LinuxWatchService.poll", LOCK_IO},
    {"io.netty.channel.epoll.Native.epollWait*", LOCK_IO},
};

static struct error *list_lockers(struct java_search *search)
{
    struct heap_dump *dump = dump_of(search->jvm);
    vector_each (thread, &dump->threads) {
        struct locker locker = {
            .id = thread->id, .record.id = thread->id, .object = thread->object};
        struct managed_thread managed;
        if (!thread->id)
            continue;
        TRY(dump_describe_thread(dump, thread->id, &managed));
        if (managed.mounted.id) {
            locker.id = managed.mounted.id | VIRTUAL_THREAD;
            locker.object = managed.mounted.object;
        }
        TRY(vector_push(&search->lockers, locker));
    }
    return NULL;
}

// The only other thread that a frame of Thread.join refers to is the one that it waits for.
static struct error *visit_join(struct java_search *search, uint64_t id,
                                const struct dumped_thread *thread)
{
    struct heap_dump *dump = dump_of(search->jvm);
    size_t depths = min_u64(DEEPEST_JOIN, dumped_frame_count(dump, thread));
    for (const struct hprof_root *root = thread->roots;
         root < thread->roots + thread->root_count && root->depth < depths; root++) {
        const struct source_position *source;
        TRY(dumped_frame_source(dump, thread, root->depth, &source));
        if (!string_equal(source->function, "java.lang.Thread.join") ||
            !dump_thread_at(dump, root->object))
            continue;
        struct lock_use use = {
            .object = root->object, .kind = LOCK_THREAD, .part = PART_WAITS, .thread = id};
        TRY(search->visit(search->context, &use));
        use.part = PART_HOLDS;
        return java_search_visit_thread(search, use, root->object);
    }
    return NULL;
}

static struct error *visit_by_frames(struct java_search *search, uint64_t id,
                                     const struct dumped_thread *thread)
{
    const struct source_position *innermost = NULL;
    struct lock_use use = {.kind = LOCK_CONDITION, .part = PART_WAITS, .thread = id};
    if (dumped_frame_count(dump_of(search->jvm), thread) > 0)
        TRY(dumped_frame_source(dump_of(search->jvm), thread, 0, &innermost));
    TRY(visit_join(search, id, thread));
    array_each (rule, native_waits) {
        if (innermost && !glob_match(rule->function, innermost->function))
            continue;
        use.kind = rule->kind;
        use.title = use.kind == LOCK_CONDITION ? "(a heap dump does not say which)" : NULL;
        return search->visit(search->context, &use);
    }
    return NULL;
}

static struct error *visit_wait(struct java_search *search, uint64_t id, uint64_t object,
                                const char *state, const struct dumped_thread *frames)
{
    TRY(program_check_interrupt(search->jvm->program));
    if (state && string_equal(state, "BLOCKED")) {
        struct lock_use use = {.kind = LOCK_MONITOR, .title = "(a heap dump does not say which)"};
        TRY(search->visit(search->context, &use));
        use.part = PART_WAITS;
        use.thread = id;
        return search->visit(search->context, &use);
    }
    if (state && !string_equal(state, "RUNNABLE"))
        TRY(synchronizers_visit_wait(search, id, object));
    return frames ? visit_by_frames(search, id, frames) : NULL;
}

static struct error *visit_platform_wait(struct java_search *search, const struct locker *locker)
{
    struct heap_dump *dump = dump_of(search->jvm);
    struct managed_thread managed;
    const struct dumped_thread *frames = dump_thread_at(dump, locker->object);
    TRY(dump_describe_thread(dump, locker->record.id, &managed));
    return visit_wait(search, locker->id, locker->object, managed.state,
                      frames ? frames : dump_thread_at(dump, managed.object));
}

struct error *dump_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                         lock_visitor *visit, void *context, struct partial *partial)
{
    CLEANUP(java_search_deinit)
    struct java_search search = {instance, heap, parked, visit, context, partial, .seen = {0}};
    TRY(list_lockers(&search));
    vector_each (locker, &search.lockers)
        TRY(partial_go_on_without(partial, "waits", visit_platform_wait(&search, locker)));
    vector_each (thread, parked)
        TRY(partial_go_on_without(partial, "waits",
                                  visit_wait(&search, thread->id | VIRTUAL_THREAD, thread->object,
                                             thread->state,
                                             dump_thread_at(instance, thread->object))));
    return partial_go_on_without(partial, "running futures", future_waits_visit_runners(&search));
}

static struct error *visit_synchronizer(void *context, const struct heap_object *object,
                                        const struct heap_region *region)
{
    (void)region;
    struct java_search *search = context;
    return partial_go_on_without(search->partial, "locks",
                                 synchronizer_visit_holders(search, object));
}

struct error *dump_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                         lock_visitor *visit, void *context, struct partial *partial)
{
    CLEANUP(java_search_deinit)
    struct java_search search = {instance, heap, parked, visit, context, partial, .seen = {0}};
    struct object_filter filter = {.type_glob =
                                       "java.util.concurrent.locks.AbstractOwnableSynchronizer",
                                   .with_subtypes = true};
    TRY(list_lockers(&search));
    return heap_each_object(heap, &filter, visit_synchronizer, &search, &(struct partial){0});
}
