#include "runtimes/dotnet/hangs/waits.h"

#include "runtimes/dotnet/hangs/holders.h"
#include "runtimes/dotnet/hangs/task_waits.h"

struct waiter {
    struct lock_search *search;
    const struct wait_site *site;
    const struct locker *locker;

    // The tests of objects use these.
    const char *class;
    uint64_t safe_handle;
};

static struct error *visit_wait(const struct waiter *waiter, struct lock_use use)
{
    use.part = use.part == PART_HOLDS ? PART_WAITS : use.part;
    use.thread = waiter->site->thread->own_id;
    return waiter->search->visit(waiter->search->context, &use);
}

static bool is_of_class(void *context, const struct heap_object *object)
{
    const struct waiter *waiter = context;
    return object_inherits(waiter->search->heap, object, waiter->class);
}

static uint64_t find_by_class(struct waiter *waiter, const char *class)
{
    waiter->class = class;
    return wait_site_find(waiter->site, is_of_class, waiter);
}

static bool is_contended_monitor(void *context, const struct heap_object *object)
{
    const struct waiter *waiter = context;
    struct exclusive_lock lock;
    return !error_consume(monitor_read(waiter->search, object->address, &lock)) &&
           lock.waiters > 0 && lock.thread != waiter->site->thread->own_id;
}

static bool has_monitor(void *context, const struct heap_object *object)
{
    const struct waiter *waiter = context;
    struct exclusive_lock lock;
    return !error_consume(monitor_read(waiter->search, object->address, &lock)) && lock.inner;
}

static struct error *visit_monitor(struct waiter *waiter, uint64_t object)
{
    struct lock_use use = {.object = object, .kind = LOCK_MONITOR};
    struct exclusive_lock lock = {0};
    TRY(visit_wait(waiter, use));
    if (object)
        TRY(monitor_read(waiter->search, object, &lock));
    return exclusive_lock_visit(waiter->search, use, &lock);
}

static struct error *find_monitor(struct lock_search *search, uint64_t lock, uint64_t *object)
{
    *object = 0;
    return lock && search->reader->find_monitor ? search->reader->find_monitor(search, lock, object)
                                                : NULL;
}

static struct error *visit_lock(struct waiter *waiter)
{
    struct lock_use use = {.object = find_by_class(waiter, THREADING "Lock"),
                           .kind = LOCK_EXCLUSIVE};
    struct exclusive_lock lock;
    uint64_t monitor;
    TRY(find_monitor(waiter->search, use.object, &monitor));
    if (monitor)
        return visit_monitor(waiter, monitor);
    TRY(visit_wait(waiter, use));
    TRY(lock_object_read(waiter->search, use.object, &lock));
    return exclusive_lock_visit(waiter->search, use, &lock);
}

static struct error *visit_condition(struct waiter *waiter)
{
    struct lock_use use = {.kind = LOCK_CONDITION};
    uint64_t lock;
    TRY(library_read(waiter->search->heap, find_by_class(waiter, THREADING "Condition"),
                     CONDITION_LOCK, &lock));
    TRY(find_monitor(waiter->search, lock, &use.object));
    if (!use.object)
        use.object = lock ? lock : wait_site_find(waiter->site, has_monitor, waiter);
    return visit_wait(waiter, use);
}

struct constructor_search {
    const char *name;
    size_t count;
};

static struct error *note_constructor(void *context, const struct frame *frame)
{
    struct constructor_search *search = context;
    if (frame->function && string_ends_with(frame->function, "..cctor")) {
        search->name = frame->function;
        search->count++;
    }
    return NULL;
}

// The lock does not say whose it is, but its holder is running that class's constructor.
static struct error *visit_class_lock(struct waiter *waiter)
{
    struct lock_search *search = waiter->search;
    struct lock_use use = {.object = find_by_class(waiter, THREADING "Lock"), .kind = LOCK_CLASS};
    struct constructor_search constructors = {0};
    struct exclusive_lock lock;
    struct partial ending = {0};
    TRY(lock_object_read(search, use.object, &lock));
    const struct locker *holder = vector_floor(&search->lockers, lock.managed_id);
    if (holder && holder->managed_id == lock.managed_id)
        TRY(stack_each_frame(heap_program(search->heap), holder->thread, note_constructor,
                             &constructors, &ending));
    use.title = constructors.count == 1
                    ? ALLOCATED(arena_substring(&search->arena, constructors.name,
                                                strlen(constructors.name) - strlen("..cctor")))
                    : "a class";
    lock.entries = lock.waiters = 0;
    TRY(visit_wait(waiter, use));
    return exclusive_lock_visit(search, use, &lock);
}

static struct error *visit_read_write(struct waiter *waiter)
{
    struct lock_use use = {.object = find_by_class(waiter, THREADING "ReaderWriterLockSlim"),
                           .kind = LOCK_READ_WRITE,
                           .part = PART_WAITS_TO_READ};
    uint64_t upgrader;
    TRY(library_read(waiter->search->heap, use.object, READ_WRITE_UPGRADER, &upgrader));
    if (waiter->site->call == CALL_WRITE)
        use.part = upgrader == waiter->locker->managed_id ? PART_WAITS_TO_UPGRADE : PART_WAITS;
    TRY(visit_wait(waiter, use));
    return use.object ? read_write_lock_visit(waiter->search, use.object) : NULL;
}

// A thread that comes after an async waiter has nothing in hand but its task in the queue.
static struct error *visit_semaphore(struct waiter *waiter)
{
    struct lock_use use = {.object = find_by_class(waiter, THREADING "SemaphoreSlim"),
                           .kind = LOCK_SEMAPHORE};
    uint64_t task = use.object ? 0 : find_by_class(waiter, THREADING "SemaphoreSlim+TaskNode");
    if (task)
        TRY(lock_search_find_owner(waiter->search, task, &use.object));
    return visit_wait(waiter, use);
}

static struct error *visit_latch(struct waiter *waiter)
{
    uint64_t latch = find_by_class(waiter, THREADING "CountdownEvent");
    latch = latch ? latch : find_by_class(waiter, THREADING "Barrier");
    latch = latch ? latch : find_by_class(waiter, THREADING "ManualResetEventSlim");
    return visit_wait(waiter, (struct lock_use){.object = latch, .kind = LOCK_LATCH});
}

static bool wraps_safe_handle(void *context, const struct heap_object *object)
{
    struct waiter *waiter = context;
    uint64_t handle;
    return object_inherits(waiter->search->heap, object, THREADING "WaitHandle") &&
           !error_consume(
               library_read(waiter->search->heap, object->address, WAIT_HANDLE_SAFE, &handle)) &&
           handle == waiter->safe_handle;
}

static struct error *stop_at_own_code(void *program, const struct frame *frame)
{
    bool is_own;
    TRY(frame_is_own(program, frame, &is_own));
    return is_own ? error_stop() : NULL;
}

// The runtime's own threads always wait for some handle, and those are not worth a walk of the
// heap.
static struct error *find_wait_handle(struct waiter *waiter, uint64_t *handle)
{
    struct program *program = heap_program(waiter->search->heap);
    struct partial ending = {0};
    waiter->safe_handle = find_by_class(waiter, "Microsoft.Win32.SafeHandles.SafeWaitHandle");
    *handle = waiter->safe_handle ? wait_site_find(waiter->site, wraps_safe_handle, waiter) : 0;
    if (*handle || !waiter->safe_handle)
        return NULL;
    struct error *error =
        stack_each_frame(program, waiter->site->thread, stop_at_own_code, program, &ending);
    if (!error || error->code != ERROR_STOP)
        return error;
    error_destroy(error);
    return lock_search_find_owner(waiter->search, waiter->safe_handle, handle);
}

// A named mutex is one of the C library's.
static struct error *visit_mutex(struct waiter *waiter, struct lock_use use)
{
    struct lock_search *search = waiter->search;
    struct exclusive_lock lock = {.is_held = true};
    struct native_mutex named;
    TRY(visit_wait(waiter, use));
    if (thread_find_mutex(heap_target(search->heap), waiter->site->thread, &named))
        lock.thread = named.owner;
    else
        TRY(error_keep_fatal(search->reader->find_mutex_holder(search, waiter->site->thread,
                                                               waiter->site->native_frames,
                                                               waiter->safe_handle, &lock)));
    return exclusive_lock_visit(search, use, &lock);
}

static struct error *visit_handle(struct waiter *waiter)
{
    struct heap *heap = waiter->search->heap;
    struct heap_object handle = {0};
    struct lock_use use = {.kind = LOCK_EVENT};
    TRY(find_wait_handle(waiter, &use.object));
    if (use.object)
        TRY(heap_read_object(heap, use.object, &handle));
    if (object_inherits(heap, &handle, THREADING "Semaphore"))
        use.kind = LOCK_SEMAPHORE;
    if (!object_inherits(heap, &handle, THREADING "Mutex"))
        return visit_wait(waiter, use);
    use.kind = LOCK_MUTEX;
    return visit_mutex(waiter, use);
}

// Windows signals a thread's own handle when it ends. On Linux the thread has an event for that.
static struct error *read_end_handle(struct heap *heap, uint64_t thread, uint64_t *handle)
{
    if (target_system(heap_target(heap)) == SYSTEM_WINDOWS)
        return library_read(heap, thread, THREAD_HANDLE, handle);
    bool is_coreclr = string_equal(program_runtime(heap_program(heap))->name, "coreclr");
    TRY(library_read(heap, thread, is_coreclr ? THREAD_JOIN_EVENT : THREAD_STOPPED, handle));
    return library_read(heap, *handle, WAIT_HANDLE_SAFE, handle);
}

// On Native AOT, and on CoreCLR from .NET 11 on, a thread that joins has nothing in hand but that
// handle of the other's.
static const struct locker *find_joined(const struct waiter *waiter,
                                        const struct heap_object *object)
{
    struct heap *heap = waiter->search->heap;
    bool is_handle = object_type_matches(heap, object, "*.SafeWaitHandle");
    vector_each (other, &waiter->search->lockers) {
        uint64_t part = other->object;
        if (is_handle && error_consume(read_end_handle(heap, part, &part)))
            continue;
        if (part == object->address && other != waiter->locker)
            return other;
    }
    return NULL;
}

static bool is_joined(void *waiter, const struct heap_object *object)
{
    return find_joined(waiter, object) != NULL;
}

static struct error *visit_join(struct waiter *waiter, uint64_t found)
{
    struct lock_use use = {.kind = LOCK_THREAD};
    struct heap_object object;
    if (!found)
        return visit_wait(waiter, use);
    TRY(heap_read_object(waiter->search->heap, found, &object));
    const struct locker *joined = find_joined(waiter, &object);
    use.object = joined->object;
    TRY(visit_wait(waiter, use));
    use.thread = joined->thread->own_id;
    return waiter->search->visit(waiter->search->context, &use);
}

// A wait that is none of these is left for core to explain, or to list as unexplained.
static struct error *visit_runtime_call(struct waiter *waiter)
{
    struct lock_search *search = waiter->search;
    struct lock_use class = {.kind = LOCK_CLASS};
    if (search->reader->find_class_wait)
        TRY(error_keep_fatal(
            search->reader->find_class_wait(search, waiter->site->thread, &class)));
    if (class.title) {
        TRY(visit_wait(waiter, class));
        return search->visit(search->context, &class);
    }
    uint64_t found = wait_site_find(waiter->site, is_contended_monitor, waiter);
    if (found || waiter->site->call == CALL_MONITOR)
        return visit_monitor(waiter, found);
    return NULL;
}

static struct error *visit_waiter(struct waiter *waiter)
{
    const struct wait_site *site = waiter->site;
    switch (site->call) {
    case CALL_MONITOR:
    case CALL_RUNTIME:
        return site->is_in_lock ? visit_lock(waiter) : visit_runtime_call(waiter);
    case CALL_LOCK:
        return visit_lock(waiter);
    case CALL_CLASS:
        return visit_class_lock(waiter);
    case CALL_CONDITION:
        return site->is_in_lock ? visit_lock(waiter) : visit_condition(waiter);
    case CALL_READ:
    case CALL_WRITE:
        return visit_read_write(waiter);
    case CALL_SEMAPHORE:
        return visit_semaphore(waiter);
    case CALL_LATCH:
        return visit_latch(waiter);
    case CALL_EVENT:
        return visit_wait(waiter, (struct lock_use){.object = find_by_class(waiter, THREADING
                                                                            "ManualResetEventSlim"),
                                                    .kind = LOCK_EVENT});
    case CALL_HANDLE:
        return visit_handle(waiter);
    case CALL_JOIN:
        return visit_join(waiter, wait_site_find(site, is_joined, waiter));
    default:
        return NULL;
    }
}

typedef VECTOR(struct wait_site) wait_sites;

static void wait_sites_deinit(wait_sites *sites)
{
    vector_each (site, sites)
        wait_site_deinit(site);
    vector_deinit(sites);
}

struct error *dotnet_each_wait(struct lock_search given)
{
    CLEANUP(lock_search_deinit) struct lock_search search = given;
    CLEANUP(wait_sites_deinit) wait_sites sites = {0};
    TRY(lock_search_init(&search));
    vector_each (locker, &search.lockers) {
        TRY(program_check_interrupt(heap_program(search.heap)));
        TRY(vector_push(&sites, (struct wait_site){0}));
        struct wait_site *site = vector_last(&sites);
        struct error *error = wait_site_init(site, search.heap, locker->thread);
        if (!error)
            error =
                visit_waiter(&(struct waiter){.search = &search, .site = site, .locker = locker});
        TRY(partial_go_on_without(search.partial, "waits", error));
    }
    return task_waits_visit(&search, sites.items, sites.count);
}
