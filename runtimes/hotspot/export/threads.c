// This file writes an export's threads with their frames, and its roots.

#include "runtimes/common/field_path.h"
#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/export/exporter.h"

#define NO_FRAME UINT32_MAX

struct exported_frame {
    uint64_t physical; // So many frames of the thread's own stack come before it. This is the key.
    const char *function;
};

struct thread_export {
    struct exporter *exporter;
    struct map serials;   // By its id, this has the serial of each platform thread.
    struct map frame_ids; // Equal frames share a record, whose id is the address of its key.
    VECTOR(struct root) dependents; // They are in the order of their keys.
    struct arena arena;

    // These describe the thread in hand.
    uint32_t serial;
    VECTOR(struct exported_frame) frames;
    VECTOR(uint64_t) ids;
    size_t physical;
};

static void thread_export_deinit(struct thread_export *export)
{
    map_deinit(&export->serials);
    map_deinit(&export->frame_ids);
    vector_deinit(&export->dependents);
    vector_deinit(&export->frames);
    vector_deinit(&export->ids);
    arena_deinit(&export->arena);
}

static struct error *add_root(struct thread_export *export, enum hprof_heap_tag tag,
                              uint64_t object, uint32_t thread, uint32_t depth)
{
    return vector_push(&export->exporter->roots, (struct hprof_root){object, thread, depth, tag});
}

// A frame's signature is not known, so it is written as empty.
static struct error *declare_frame(struct thread_export *export, const struct frame *frame,
                                   const struct exported_class *class, uint64_t id)
{
    struct hprof_stream *stream = &export->exporter->stream;
    const char *const names[] = {frame->function + strlen(class->class->name) + 1, "",
                                 frame->file ? path_basename(frame->file) : ""};
    array_each (name, names)
        TRY(hprof_declare_string(stream, *name));
    hprof_put(stream, id, HPROF_ID);
    array_each (name, names)
        hprof_put(stream, hprof_string_id(stream, *name), HPROF_ID);
    hprof_put(stream, class->serial, sizeof(uint32_t));
    hprof_put(stream, frame->file ? frame->line : (uint32_t)HPROF_NO_LINE, sizeof(uint32_t));
    return hprof_end_record(stream, HPROF_FRAME, 0);
}

static struct error *add_frame(void *context, const struct frame *frame)
{
    struct thread_export *export = context;
    const struct java_class *class = NULL;
    size_t physical = export->physical;
    export->physical += !frame->is_inlined && !frame->physical->is_parked;
    if (frame->is_managed && frame->function)
        TRY(class_of_function(export->exporter->jvm, frame->function, &class));
    const struct exported_class *exported =
        class ? map_get(&export->exporter->by_address, class->address) : NULL;
    if (!exported)
        return NULL;
    AUTO_TEXT struct text key = {0};
    text_format(&key, "%u %s", frame->line, frame->function);
    char *kept = map_get_name(&export->frame_ids, text_string(&key));
    if (!kept) {
        kept = ALLOCATED(text_keep(&key, &export->arena));
        TRY(map_put_name(&export->frame_ids, kept, kept));
        TRY(declare_frame(export, frame, exported, (uintptr_t)kept));
    }
    TRY(vector_push(&export->ids, (uintptr_t)kept));
    return vector_push(&export->frames, (struct exported_frame){physical, strchr(kept, ' ') + 1});
}

static void begin_thread(struct thread_export *export)
{
    export->serial++;
    export->exporter->job->threads++;
    export->frames.count = export->ids.count = export->physical = 0;
}

static struct error *put_trace(struct thread_export *export, uint64_t object)
{
    struct hprof_stream *stream = &export->exporter->stream;
    uint32_t trace = HPROF_EMPTY_TRACE + export->serial;
    hprof_put(stream, trace, sizeof(uint32_t));
    hprof_put(stream, export->serial, sizeof(uint32_t));
    hprof_put(stream, export->ids.count, sizeof(uint32_t));
    vector_each (id, &export->ids)
        hprof_put(stream, *id, HPROF_ID);
    TRY(hprof_end_record(stream, HPROF_TRACE, 0));
    return add_root(export, HPROF_THREAD, object, export->serial, trace);
}

// What the JVM's own code refers to goes to the Java frame that called it. Of the methods that
// share a compiled frame, the outermost has what the others are not known to have.
static struct error *add_local(void *context, const struct stack_reference *reference)
{
    struct thread_export *export = context;
    uint32_t depth = NO_FRAME;
    size_t first =
        reference->frame == 0
            ? 0
            : vector_count_keys_up_to(export->frames.items, export->frames.count,
                                      sizeof(*export->frames.items), reference->frame - 1);
    for (size_t i = first; i < export->frames.count; i++) {
        const struct exported_frame *frame = &export->frames.items[i];
        if (i > first && frame->physical != frame[-1].physical)
            break;
        depth = (uint32_t)i;
        if (reference->method && string_equal(frame->function, reference->method))
            break;
    }
    return add_root(export, depth == NO_FRAME ? HPROF_NATIVE_STACK : HPROF_LOCAL, reference->object,
                    export->serial, depth);
}

static int compare_keys(const void *left, const void *right)
{
    return compare_u64(((const struct root *)left)->key, ((const struct root *)right)->key);
}

// A root that has been written loses its object.
static struct error *add_chunk_locals(struct thread_export *export, uint64_t chunk)
{
    struct root wanted = {.key = chunk};
    struct root *root = export->dependents.count
                            ? bsearch(&wanted, export->dependents.items, export->dependents.count,
                                      sizeof(wanted), compare_keys)
                            : NULL;
    while (root && root > export->dependents.items && root[-1].key == chunk)
        root--;
    for (; root && root <= vector_last(&export->dependents) && root->key == chunk; root++) {
        const char *method = strstr(root->name, " in ");
        uint32_t depth = 0;
        vector_each (frame, &export->frames) {
            if (method && string_equal(frame->function, method + strlen(" in "))) {
                depth = (uint32_t)(frame - export->frames.items);
                break;
            }
        }
        if (root->object)
            TRY(add_root(export, HPROF_LOCAL, root->object, export->serial, depth));
        root->object = 0;
    }
    return NULL;
}

// A virtual thread's frames are in a list of chunks, on which what they refer to depends.
static struct error *add_parked_locals(struct thread_export *export, uint64_t thread)
{
    struct heap *heap = export->exporter->heap;
    struct list_guard guard = {.items = "a virtual thread's chunks"};
    uint64_t chunk;
    TRY(add_chunk_locals(export, thread));
    TRY(path_bits(heap, reference_to(thread), "cont.tail", &chunk));
    while (chunk) {
        TRY(list_guard_step(&guard, chunk));
        TRY(add_chunk_locals(export, chunk));
        TRY(path_bits(heap, reference_to(chunk), "parent", &chunk));
    }
    return NULL;
}

static struct error *add_platform(struct thread_export *export, const struct thread *thread,
                                  struct map *mounted)
{
    struct exporter *exporter = export->exporter;
    struct program *program = exporter->jvm->program;
    struct managed_thread managed = {0};
    TRY(program_runtime(program)->threads->describe_thread(exporter->jvm, thread->own_id,
                                                           &managed));
    if (!managed.object)
        return NULL;
    begin_thread(export);
    TRY(map_put(&export->serials, thread->id,
                ALLOCATED(arena_copy(&export->arena, &export->serial, 1, sizeof(export->serial)))));
    TRY(stack_each_frame(program, thread, add_frame, export, exporter->partial));
    TRY(put_trace(export, managed.object));
    TRY(thread_each_reference(exporter->heap, thread, add_local, export, &(struct partial){0}));
    if (!managed.mounted.id)
        return NULL;
    TRY(map_put(mounted, managed.mounted.object, export));
    return add_parked_locals(export, managed.mounted.object);
}

static struct error *add_threads(struct thread_export *export)
{
    struct exporter *exporter = export->exporter;
    struct program *program = exporter->jvm->program;
    AUTO_MAP struct map mounted = {0};
    AUTO_VECTOR virtual_threads virtual = {0};
    vector_each (thread, target_threads(exporter->jvm->target))
        TRY(partial_go_on_without(exporter->partial, "threads",
                                  add_platform(export, thread, &mounted)));
    TRY(program_runtime(program)->threads->virtual_threads(exporter->jvm, &virtual,
                                                           exporter->partial));
    vector_each (thread, &virtual) {
        if (map_get(&mounted, thread->object))
            continue;
        TRY(program_check_interrupt(program));
        begin_thread(export);
        TRY(parked_each_frame(program, thread->object, add_frame, export, exporter->partial));
        TRY(put_trace(export, thread->object));
        TRY(partial_go_on_without(exporter->partial, "locals",
                                  add_parked_locals(export, thread->object)));
    }
    return NULL;
}

// A reader finds static fields in their classes.
static struct error *keep_dependent(void *context, const struct root *root)
{
    struct thread_export *export = context;
    bool is_added;
    if (root->strength != EDGE_DEPENDENT || root->kind == ROOT_STATIC)
        return NULL;
    TRY(export_add_held(export->exporter, root->key, root->object, &is_added));
    return is_added ? NULL : vector_push(&export->dependents, *root);
}

// A reader also finds what awaits its finalizer, and a thread's locals have been added.
static struct error *add_other_root(void *context, const struct root *root)
{
    struct thread_export *export = context;
    const uint32_t *serial = root->thread ? map_get(&export->serials, root->thread) : NULL;
    if (!root_holds(root) || root->kind == ROOT_STATIC || root->kind == ROOT_FINALIZER ||
        (root->kind == ROOT_STACK && serial))
        return NULL;
    if (serial)
        return add_root(export, root->kind == ROOT_HANDLE ? HPROF_JNI_LOCAL : HPROF_THREAD_BLOCK,
                        root->object, *serial, NO_FRAME);
    bool is_class = map_get(&export->exporter->by_mirror, root->object);
    return add_root(export,
                    root->kind == ROOT_HANDLE ? HPROF_JNI_GLOBAL
                    : is_class                ? HPROF_STICKY_CLASS
                                              : HPROF_UNKNOWN_ROOT,
                    root->object, 0, 0);
}

static struct error *add_if_key(void *context, const struct heap_object *object,
                                const struct heap_region *region)
{
    (void)region;
    struct thread_export *export = context;
    size_t first = export->exporter->roots.count;
    TRY(add_chunk_locals(export, object->address));
    for (size_t i = first; i < export->exporter->roots.count; i++)
        export->exporter->roots.items[i] =
            (struct hprof_root){export->exporter->roots.items[i].object, .tag = HPROF_UNKNOWN_ROOT};
    return NULL;
}

// The format has no dependent roots. Those that are left, as in the frames of a continuation that
// is no thread's, become plain ones if their keys are alive.
static struct error *add_left_dependents(struct thread_export *export)
{
    vector_each (root, &export->dependents) {
        if (root->object)
            return heap_each_object(export->exporter->heap,
                                    &(struct object_filter){.liveness = ONLY_LIVE}, add_if_key,
                                    export, &(struct partial){0});
    }
    return NULL;
}

struct error *export_declare_threads(struct exporter *exporter)
{
    CLEANUP(thread_export_deinit) struct thread_export export = {.exporter = exporter};
    TRY(heap_each_root(exporter->heap, keep_dependent, &export, exporter->partial));
    vector_sort(&export.dependents, compare_keys);
    TRY(add_threads(&export));
    TRY(heap_each_root(exporter->heap, add_other_root, &export, &(struct partial){0}));
    return add_left_dependents(&export);
}

struct error *export_put_roots(struct exporter *exporter)
{
    struct hprof_stream *stream = &exporter->stream;
    vector_each (root, &exporter->roots) {
        hprof_put(stream, root->tag, 1);
        hprof_put(stream, root->object, HPROF_ID);
        if (root->tag == HPROF_JNI_GLOBAL)
            hprof_put(stream, 0, HPROF_ID);
        if (root->thread)
            hprof_put(stream, root->thread, sizeof(uint32_t));
        if (root->thread && root->tag != HPROF_THREAD_BLOCK && root->tag != HPROF_NATIVE_STACK)
            hprof_put(stream, root->depth, sizeof(uint32_t));
        TRY(hprof_end_full_segment(stream));
    }
    return NULL;
}
