#include "runtimes/dotnet/hangs/search.h"

#include "runtimes/common/list_guard.h"

enum {
    LONGEST_NAME = 256
};

void lock_search_deinit(struct lock_search *search)
{
    vector_deinit(&search->lockers);
    vector_deinit(&search->readings);
    map_deinit(&search->owners);
    map_deinit(&search->monitors);
    map_deinit(&search->ended_threads);
    arena_deinit(&search->arena);
}

struct error *lock_search_init(struct lock_search *search)
{
    struct program *program = heap_program(search->heap);
    vector_each (thread, target_threads(program_target(program))) {
        struct managed_thread managed = {0};
        TRY(error_keep_fatal(program_runtime(program)->threads->describe_thread(
            program_instance(program), thread->own_id, &managed)));
        if (managed.is_managed)
            TRY(vector_push(&search->lockers,
                            (struct locker){managed.managed_id.bits, thread, managed.object}));
    }
    vector_sort_by_key(&search->lockers);
    return NULL;
}

// On Native AOT the id is in an object of its own.
struct error *thread_object_read_id(struct heap *heap, uint64_t thread, uint64_t *managed_id)
{
    TRY(library_read(heap, thread, THREAD_ID_OBJECT, managed_id));
    return *managed_id > INT32_MAX ? library_read(heap, *managed_id, THREAD_ID_NUMBER, managed_id)
                                   : NULL;
}

struct error *thread_object_read_name(struct heap *heap, uint64_t thread, struct arena *arena,
                                      const char **name)
{
    uint64_t string;
    AUTO_TEXT struct text text = {0};
    *name = NULL;
    TRY(library_read(heap, thread, THREAD_NAME, &string));
    if (string)
        TRY(string_append_at(heap, string, LONGEST_NAME, &text));
    if (text.length > 0)
        *name = ALLOCATED(text_keep(&text, arena));
    return NULL;
}

struct error *semaphore_each_task(struct heap *heap, uint64_t semaphore, address_visitor *visit,
                                  void *context)
{
    struct list_guard guard = {.items = "a semaphore's waiters"};
    uint64_t task;
    TRY(library_read(heap, semaphore, SEMAPHORE_FIRST_TASK, &task));
    while (task) {
        TRY(list_guard_step(&guard, task));
        TRY(visit(context, task));
        TRY(library_read(heap, task, SEMAPHORE_NEXT_TASK, &task));
    }
    return NULL;
}

struct owner {
    struct lock_search *search;
    uint64_t address;
};

static struct error *note_part(void *context, uint64_t part)
{
    const struct owner *owner = context;
    struct lock_search *search = owner->search;
    return map_put(&search->owners, part,
                   ALLOCATED(arena_copy(&search->arena, &owner->address, 1, sizeof(part))));
}

static struct error *note_thread(struct lock_search *search, uint64_t thread)
{
    uint64_t id;
    const char *name;
    TRY(thread_object_read_id(search->heap, thread, &id));
    TRY(thread_object_read_name(search->heap, thread, &search->arena, &name));
    // A dead object may still have an id that has since been given out again.
    const char *other = map_get(&search->ended_threads, id);
    if (!name || (other && !string_equal(other, name)))
        name = "";
    return map_put(&search->ended_threads, id, (void *)name);
}

static struct error *note_object(struct lock_search *search, const struct heap_object *object)
{
    struct heap *heap = search->heap;
    struct owner owner = {search, object->address};
    uint64_t handle;
    if (object_type_matches(heap, object, THREADING "Thread"))
        return note_thread(search, object->address);
    if (object_type_matches(heap, object, THREADING "SemaphoreSlim"))
        return semaphore_each_task(heap, object->address, note_part, &owner);
    TRY(library_read(heap, object->address, WAIT_HANDLE_SAFE, &handle));
    return note_part(&owner, handle);
}

struct owner_walk {
    struct lock_search *search;

    // It maps a type to the walk itself if its objects count, and else to the search.
    struct map verdicts;
};

static struct error *note_batch(void *context, const struct object_batch *batch)
{
    struct owner_walk *walk = context;
    struct heap *heap = walk->search->heap;
    for (const struct heap_object *object = batch->objects; object < batch->objects + batch->count;
         object++) {
        void *verdict = map_get(&walk->verdicts, object->type->id);
        if (!verdict) {
            bool counts = object_type_matches(heap, object, THREADING "Thread") ||
                          object_type_matches(heap, object, THREADING "SemaphoreSlim") ||
                          object_inherits(heap, object, THREADING "WaitHandle");
            verdict = counts ? (void *)walk : walk->search;
            TRY(map_put(&walk->verdicts, object->type->id, verdict));
        }
        if (verdict == walk)
            TRY(error_keep_fatal(note_object(walk->search, object)));
    }
    return NULL;
}

static struct error *find_owners(struct lock_search *search)
{
    if (search->has_owners)
        return NULL;
    struct owner_walk state = {.search = search};
    search->has_owners = true;
    struct error *error = heap_each_batch(search->heap, "finding locks", note_batch, &state, NULL);
    map_deinit(&state.verdicts);
    return error;
}

struct error *lock_search_find_owner(struct lock_search *search, uint64_t part, uint64_t *owner)
{
    TRY(find_owners(search));
    const uint64_t *found = map_get(&search->owners, part);
    *owner = found ? *found : 0;
    return NULL;
}

static const struct locker *find_locker(const struct lock_search *search, uint64_t own_id,
                                        uint64_t managed_id)
{
    vector_each (locker, &search->lockers) {
        if (own_id ? locker->thread->own_id == own_id
                   : managed_id && locker->managed_id == managed_id)
            return locker;
    }
    return NULL;
}

// A holder may also be a thread that the dump cannot match, and then it has not ended.
static bool knows_all_threads(const struct lock_search *search)
{
    vector_each (thread, target_threads(heap_target(search->heap))) {
        if (thread->own_id == OWN_ID_UNKNOWN)
            return false;
    }
    return target_zeroed_ranges(heap_target(search->heap))->count == 0;
}

struct error *lock_search_visit_holder(struct lock_search *search, struct lock_use use,
                                       uint64_t managed_id)
{
    const struct locker *locker = find_locker(search, use.thread, managed_id);
    use.has_ended = !locker && (use.thread || managed_id) && knows_all_threads(search);
    use.thread = locker ? locker->thread->own_id : 0;
    if (use.has_ended && managed_id) {
        TRY(find_owners(search));
        const char *name = map_get(&search->ended_threads, managed_id);
        use.ended_name = name && *name ? name : NULL;
    }
    return search->visit(search->context, &use);
}
