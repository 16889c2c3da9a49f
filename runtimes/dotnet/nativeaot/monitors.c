#include "runtimes/dotnet/nativeaot/monitors.h"

#include "core/heap/object.h"
#include "runtimes/common/follow.h"
#include "runtimes/dotnet/locks.h"

struct thread_id {
    uint64_t managed;
    uint64_t system;
};

struct monitors {
    struct heap *heap;
    struct array_contents entries;
    VECTOR(struct thread_id) threads;
};

// Each thread that has taken a lock keeps its managed id in an object of its own.
static struct error *note_thread(void *context, const struct root *root)
{
    struct monitors *monitors = context;
    struct heap_object object;
    struct thread_id id = {.system = root->thread};
    const char *type;
    if (root->kind != ROOT_THREAD_STATIC ||
        failed(heap_read_object(monitors->heap, root->object, &object)))
        return NULL;
    TRY(heap_type_name(monitors->heap, object.type, &type));
    if (!equal(type, "System.Threading.ManagedThreadId"))
        return NULL;
    TRY(object_field_bits(monitors->heap, &object, "_managedThreadId", &id.managed));
    return vector_push(&monitors->threads, id);
}

static uint64_t thread_of(void *context, uint64_t managed_id)
{
    const struct monitors *monitors = context;
    const struct thread_id *id = vector_floor(&monitors->threads, managed_id);
    return id && id->managed == managed_id ? id->system : 0;
}

static struct error *read_entry(const struct lock_reader *reader, struct heap *heap,
                                uint64_t object, uint64_t index, struct fat_lock *lock)
{
    (void)object;
    const struct monitors *monitors = reader->context;
    struct target *target = heap->program->target;
    struct value field;
    struct heap_object inner;
    uint64_t address;
    if (!monitors->entries.element || index >= monitors->entries.length)
        return error_create(ERROR_CORRUPT, "the runtime's table of monitors is not as expected");
    TRY(value_find_member(target, array_element(&monitors->entries, index), "Lock", &field));
    TRY(value_bits(target, field, &address));
    TRY(heap_read_object(heap, address, &inner));
    return dotnet_read_lock(reader, heap, &inner, lock);
}

static struct error *prepare(struct monitors *monitors, struct partial *partial)
{
    struct heap *heap = monitors->heap;
    struct program *program = heap->program;
    struct heap_object array;
    TRY(program_require_field_names(program, "locks"));
    TRY(program->runtime.roots(program->instance, heap, note_thread, monitors, partial));
    vector_sort_by_key(&monitors->threads);
    TRY(follow_static(heap, "System.Threading.SyncTable", "s_entries", &array));
    return object_array(heap, &array, &monitors->entries);
}

struct error *aot_locks(void *instance, struct heap *heap, lock_visitor *visit, void *context,
                        struct partial *partial)
{
    (void)instance;
    struct monitors monitors = {.heap = heap};
    struct lock_reader reader = {&monitors, thread_of, read_entry, .locks_have_managed_ids = true};
    struct error *error = prepare(&monitors, partial);
    if (!error)
        error = dotnet_each_lock(&reader, heap, visit, context, partial);
    vector_deinit(&monitors.threads);
    return error;
}
