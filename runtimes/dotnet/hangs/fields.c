#include "runtimes/dotnet/hangs/fields.h"

#include "runtimes/common/field_path.h"
#include "runtimes/common/follow.h"
#include "runtimes/dotnet/gc/gc.h"

static const struct {
    const char *path; // It is NULL for a field of types that are made without names for them.
    uint8_t size;
    uint8_t offset;
    uint8_t offset_on_8; // It is 0 where that version has the same.
} fields[] = {
    [THREAD_NAME] = {"_name", 8, 0x20, 0},
    [THREAD_STOPPED] = {"_stopped", 8, 0x40, 0},
    [THREAD_JOIN_EVENT] = {"_joinEvent", 8, 0, 0}, // Only CoreCLR has it, and has its name.
    [THREAD_HANDLE] = {"_osHandle", 8, 0x40, 0},
    [THREAD_ID_OBJECT] = {"_managedThreadId", 8, 0x18, 0},
    [THREAD_ID_NUMBER] = {"_managedThreadId", 4, 0x08, 0},
    [LOCK_OWNER] = {"_owningThreadId", 4, 0x10, 0},
    [LOCK_STATE] = {"_state", 4, 0x14, 0x18},
    [LOCK_RECURSION] = {"_recursionCount", 4, 0x18, 0x14},
    [CONDITION_LOCK] = {"_lock", 8, 0x08, 0},
    [READ_WRITE_ID] = {"_lockID", 8, 0x28, 0},
    [READ_WRITE_WRITER] = {"_writeLockOwnerId", 4, 0x44, 0},
    [READ_WRITE_UPGRADER] = {"_upgradeLockOwnerId", 4, 0x40, 0},
    [READ_WRITE_OWNERS] = {"_owners", 4, 0x48, 0},
    [READING_NEXT] = {"next", 8, 0x08, 0},
    [READING_LOCK] = {"lockID", 8, 0x10, 0},
    [READING_COUNT] = {"readercount", 4, 0x18, 0},
    [SEMAPHORE_FIRST_TASK] = {"m_asyncHead", 8, 0x18, 0},
    [SEMAPHORE_NEXT_TASK] = {"Next", 8, 0x48, 0},
    [WAIT_HANDLE_SAFE] = {"_waitHandle", 8, 0x08, 0},
    [SAFE_HANDLE_VALUE] = {"handle", 8, 0x08, 0},
    [WAITABLE_OWNERSHIP] = {"_ownershipInfo", 8, 0x10, 0},
    [OWNERSHIP_THREAD] = {"_thread", 8, 0x08, 0},
    [TASK_FLAGS] = {"m_stateFlags", 4, 0x34, 0},
    [TASK_CONTINUATION] = {"m_continuationObject", 8, 0x20, 0},
    [TASK_STATE] = {"m_stateObject", 8, 0x10, 0},
    [CONTINUATION_NEXT] = {NULL, 8, 0x08, 0},
    [CONTINUATION_RESUME] = {NULL, 8, 0x10, 0},
    [POOL_LEAST] = {"_minThreads", 2, 0x4c, 0},
    [POOL_MOST] = {"_maxThreads", 2, 0x4e, 0},
    [POOL_COUNTS] = {"_separated.counts._data", 8, 0xa0, 0},
    [QUEUE_HEAD] = {"_head", 8, 0x18, 0},
    [SEGMENT_SLOTS] = {"_slots", 8, 0x08, 0},
    [SEGMENT_NEXT] = {"_nextSegment", 8, 0x10, 0},
    [OWN_QUEUE_SLOTS] = {"m_array", 8, 0x08, 0},
};

static bool has_field_names(const struct program *program)
{
    struct runtime_description runtime;
    program_describe(program, &runtime);
    return !runtime.debug_file_adds || module_has_debug_file(runtime.module);
}

// The offsets hold only for the versions at which they were taken.
static struct error *read_by_offset(struct program *program, uint64_t object,
                                    enum library_field field, uint64_t *bits)
{
    const struct dotnet_gc *gc = program_instance(program);
    struct runtime_description runtime;
    program_describe(program, &runtime);
    if (runtime.is_unknown_version)
        return module_lacks_debug_file(runtime.module, "locks and tasks of this version");
    bool is_early = gc->layout.sources.version == 8 && fields[field].offset_on_8;
    return target_read_unsigned(program_target(program),
                                object +
                                    (is_early ? fields[field].offset_on_8 : fields[field].offset),
                                fields[field].size, bits);
}

struct error *library_read(struct heap *heap, uint64_t object, enum library_field field,
                           uint64_t *bits)
{
    *bits = 0;
    if (!object)
        return NULL;
    if (!fields[field].path || !has_field_names(heap_program(heap)))
        return read_by_offset(heap_program(heap), object, field, bits);
    TRY(path_bits(heap, reference_to(object), fields[field].path, bits));
    *bits = zero_extend(*bits, fields[field].size * CHAR_BIT);
    return NULL;
}

struct static_search {
    struct heap *heap;
    const char *type;
    struct heap_object *found;
};

static struct error *consider_root(void *context, const struct root *root)
{
    const struct static_search *search = context;
    struct heap_object object;
    if (root->kind != ROOT_STATIC ||
        error_consume(heap_read_object(search->heap, root->object, &object)) ||
        !object_type_matches(search->heap, &object, search->type))
        return NULL;
    *search->found = object;
    return error_stop();
}

struct error *library_find_static(struct heap *heap, const char *owner, const char *name,
                                  const char *type, struct heap_object *object)
{
    struct program *program = heap_program(heap);
    struct partial of_other_roots = {0};
    if (has_field_names(program))
        return follow_static(heap, owner, name, object);
    *object = (struct heap_object){0};
    return error_ignore(program_runtime(program)->roots(
                            program_instance(program), heap, consider_root,
                            &(struct static_search){heap, type, object}, &of_other_roots),
                        ERROR_STOP);
}

static bool is_taken(struct heap *heap, const struct heap_object *object,
                     const struct object_filter *filter)
{
    bool takes = false;
    return object->type && !error_consume(filter_takes_type(filter, heap, object->type, &takes)) &&
           takes;
}

bool object_type_matches(struct heap *heap, const struct heap_object *object, const char *glob)
{
    return is_taken(heap, object, &(struct object_filter){.type_glob = glob});
}

bool object_inherits(struct heap *heap, const struct heap_object *object, const char *glob)
{
    return is_taken(heap, object,
                    &(struct object_filter){.type_glob = glob, .with_subtypes = true});
}
