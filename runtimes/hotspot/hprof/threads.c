#include "runtimes/hotspot/hprof/threads.h"

#include "runtimes/common/field_path.h"
#include "runtimes/hotspot/hprof/reader.h"
#include "runtimes/hotspot/virtual/description.h"
#include "runtimes/hotspot/virtual/threads.h"
#include "runtimes/hotspot/vm/methods.h"
#include "runtimes/hotspot/vm/threads.h"

#define VIRTUAL_THREAD_DESCRIPTOR "java/lang/VirtualThread"

// A frame has no registers, so these places say whose it is.
enum {
    FRAME_THREAD, // This has the thread's object.
    FRAME_DEPTH,
};

static int compare_roots(const void *left, const void *right)
{
    const struct hprof_root *a = left;
    const struct hprof_root *b = right;
    if (a->thread != b->thread)
        return compare_u64(a->thread, b->thread);
    // A thread's own record comes before what it holds.
    if ((a->tag == HPROF_THREAD) != (b->tag == HPROF_THREAD))
        return a->tag == HPROF_THREAD ? -1 : 1;
    return a->depth != b->depth ? compare_u64(a->depth, b->depth)
                                : compare_u64(a->object, b->object);
}

struct error *dump_list_threads(struct heap_dump *dump)
{
    struct hprof_stretches *stretches = &dump->index.stretches;
    struct dumped_thread *thread = NULL;
    vector_each (root, &stretches->roots)
        root->object = hprof_address(&dump->index, root->object);
    vector_sort(&stretches->roots, compare_roots);
    vector_each (root, &stretches->roots) {
        if (root->tag == HPROF_THREAD) {
            TRY(vector_push(
                &dump->threads,
                (struct dumped_thread){.object = root->object,
                                       .serial = root->thread,
                                       .frames = hprof_trace(&dump->index.records, root->depth),
                                       .roots = root + 1}));
            thread = vector_last(&dump->threads);
        } else if (thread && root->thread && thread->serial == root->thread) {
            thread->root_count++;
        }
    }
    vector_sort_by_key(&dump->threads);
    // A frame finds its thread by the object, so a damaged file may not have two threads with one.
    size_t kept = 0;
    vector_each (each, &dump->threads) {
        if (kept == 0 || dump->threads.items[kept - 1].object != each->object)
            dump->threads.items[kept++] = *each;
        else
            partial_add(&dump->index.omission, each->object, 0,
                        "two threads of the heap dump have the same object, and one is left out");
    }
    dump->threads.count = kept;
    return NULL;
}

// A carrier runs a continuation, whose task has the virtual thread.
static struct error *add_platform_thread(struct heap_dump *dump, struct heap *heap,
                                         struct dumped_thread *thread)
{
    struct heap_object object;
    if (!error_consume(heap_read_object(heap, thread->object, &object))) {
        TRY(error_keep_fatal(java_thread_field(heap, &object, "tid", &thread->id)));
        TRY(error_keep_fatal(path_bits(heap, reference_to(thread->object),
                                       "cont.target.val$vthread|cont.target.arg$1",
                                       &thread->mounted)));
    }
    if (dump_class_of(dump, thread->mounted) != dump_boot_class(dump, VIRTUAL_THREAD_DESCRIPTOR))
        thread->mounted = 0;
    thread->id &= VIRTUAL_THREAD - 1;
    if (!thread->id || map_get(&dump->threads_by_id, thread->id))
        thread->id = (UINT64_C(1) << 32) + (uint64_t)(thread - dump->threads.items);
    return map_put(&dump->threads_by_id, thread->id, thread);
}

static int compare_ids(const void *left, const void *right)
{
    return compare_u64((*(const struct dumped_thread *const *)left)->id,
                       (*(const struct dumped_thread *const *)right)->id);
}

struct error *dump_add_threads(struct heap_dump *dump)
{
    struct heap *heap;
    const struct hprof_class *virtual = dump_boot_class(dump, VIRTUAL_THREAD_DESCRIPTOR);
    AUTO_VECTOR VECTOR(const struct dumped_thread *) platform = {0};
    TRY(program_heap(dump->jvm.program, &heap));
    vector_each (thread, &dump->threads) {
        TRY(program_check_interrupt(dump->jvm.program));
        if (virtual && dump_class_of(dump, thread->object) == virtual)
            continue;
        TRY(add_platform_thread(dump, heap, thread));
        TRY(vector_push(&platform, thread));
    }
    vector_sort(&platform, compare_ids);
    vector_each (thread, &platform)
        TRY(target_add_listed_thread(dump->jvm.target, (*thread)->id));
    return NULL;
}

const struct dumped_thread *dump_thread_at(const struct heap_dump *dump, uint64_t object)
{
    const struct dumped_thread *thread = vector_floor(&dump->threads, object);
    return thread && thread->object == object ? thread : NULL;
}

static struct error *name_frame(struct heap_dump *dump, const struct hprof_frame *frame,
                                struct source_position *source)
{
    const struct hprof_records *records = &dump->index.records;
    const struct hprof_class *dumped =
        frame->class ? hprof_find_class(&dump->index.classes, frame->class) : NULL;
    struct java_class *class = NULL;
    AUTO_TEXT struct text name = {0};
    struct bytes method = hprof_string(records, frame->method);
    struct bytes file = hprof_string(records, frame->file);
    if (dumped)
        TRY(class_find(&dump->jvm, dumped->address, &class));
    text_format(&name, "%s.", class ? class->name : "(unknown class)");
    text_append_bytes(&name, method.data, method.size);
    source->function = ALLOCATED(text_keep(&name, &dump->jvm.arena));
    source->is_library = method_is_of_jdk(source->function);
    if (frame->line <= 0 || file.size == 0)
        return NULL;
    source->line = (unsigned)frame->line;
    source->file = ALLOCATED(arena_substring(&dump->jvm.arena, (const char *)file.data, file.size));
    return NULL;
}

// Each frame of each thread has a record of its own, so those that say the same share one source.
struct error *dumped_frame_source(struct heap_dump *dump, const struct dumped_thread *thread,
                                  size_t depth, const struct source_position **source)
{
    const struct hprof_records *records = &dump->index.records;
    struct hprof_frame frame;
    TRY(hprof_find_frame(
        records, load_big_endian(thread->frames.data + depth * records->id_size, records->id_size),
        &frame));
    const uint64_t parts[] = {frame.method, frame.file, frame.class, (uint32_t)frame.line};
    uint64_t key = hash_bytes(parts, sizeof(parts));
    *source = map_get(&dump->sources, key);
    if (*source)
        return NULL;
    struct source_position *made =
        ALLOCATED(arena_new(&dump->jvm.arena, struct source_position, 1));
    TRY(name_frame(dump, &frame, made));
    *source = made;
    return map_put(&dump->sources, key, made);
}

static struct error *each_frame(struct heap_dump *dump, const struct dumped_thread *thread,
                                physical_frame_visitor *visit, void *context)
{
    bool awaits_mounter = thread->mounted;
    for (size_t depth = 0; depth < dumped_frame_count(dump, thread); depth++) {
        const struct source_position *source;
        TRY(dumped_frame_source(dump, thread, depth, &source));
        struct physical_frame frame = {
            .registers.values = {[FRAME_THREAD] = thread->object, [FRAME_DEPTH] = depth},
            .has_mounted = awaits_mounter &&
                           string_equal(source->function, "jdk.internal.vm.Continuation.run"),
            .place = (uintptr_t)source};
        awaits_mounter &= !frame.has_mounted;
        TRY(visit(context, &frame));
    }
    return NULL;
}

// From JDK 22 on, the frames of a mounted thread are listed apart from its carrier's.
struct error *dump_listed_frames(void *instance, uint64_t id, physical_frame_visitor *visit,
                                 void *context)
{
    struct heap_dump *dump = instance;
    const struct dumped_thread *thread = map_get(&dump->threads_by_id, id);
    const struct dumped_thread *mounted = dump_thread_at(dump, thread->mounted);
    if (mounted)
        TRY(each_frame(dump, mounted, visit, context));
    return each_frame(dump, thread, visit, context);
}

struct error *dump_parked_frames(void *instance, uint64_t object, physical_frame_visitor *visit,
                                 void *context)
{
    const struct dumped_thread *thread = dump_thread_at(instance, object);
    return thread ? each_frame(instance, thread, visit, context)
                  : error_create(ERROR_NOT_FOUND, NO_VIRTUAL_FRAMES);
}

struct error *dump_frame_sources(void *instance, const struct physical_frame *frame,
                                 struct source_chain *chain)
{
    const struct dumped_thread *thread =
        dump_thread_at(instance, frame->registers.values[FRAME_THREAD]);
    const struct source_position *source;
    if (!thread)
        return NULL;
    TRY(dumped_frame_source(instance, thread, frame->registers.values[FRAME_DEPTH], &source));
    chain->positions[chain->count++] = *source;
    return NULL;
}

// This gives the roots of the frame's locals, which are among its thread's other roots.
static const struct hprof_root *find_locals(const struct heap_dump *dump,
                                            const struct physical_frame *frame,
                                            const struct hprof_root **end)
{
    const struct dumped_thread *thread =
        dump_thread_at(dump, frame->registers.values[FRAME_THREAD]);
    uint64_t depth = frame->registers.values[FRAME_DEPTH];
    const struct hprof_root *first = thread->roots;
    for (size_t left = thread->root_count; left > 0;) {
        size_t half = left / 2;
        bool is_earlier = first[half].depth < depth;
        first += is_earlier ? half + 1 : 0;
        left = is_earlier ? left - half - 1 : half;
    }
    for (*end = first; *end < thread->roots + thread->root_count && (*end)->depth == depth;)
        ++*end;
    return first;
}

struct error *dump_frame_locals(void *instance, const struct physical_frame *frame, size_t inlined,
                                local_visitor *visit, void *context)
{
    (void)inlined;
    struct heap_dump *dump = instance;
    const struct hprof_root *end;
    size_t count = 0;
    uint64_t previous = 0;
    for (const struct hprof_root *root = find_locals(dump, frame, &end); root < end; root++) {
        AUTO_TEXT struct text name = {0};
        if (root->tag != HPROF_LOCAL || root->object == previous)
            continue;
        previous = root->object;
        text_format(&name, "object%zu", count++);
        TRY(visit(context, &(struct local){.name = text_string(&name),
                                           .value = value_of_bits(dump->reference, root->object)}));
    }
    return NULL;
}

struct error *dump_stack_roots(void *instance, const struct thread *thread,
                               struct mapped_frame *frames, size_t count, frame_root_visitor *visit,
                               void *context)
{
    (void)thread;
    for (size_t i = 0; i < count; i++) {
        struct source_chain chain = {0};
        const struct hprof_root *end;
        TRY(dump_frame_sources(instance, &frames[i].frame, &chain));
        frames[i].is_covered = true;
        for (const struct hprof_root *root = find_locals(instance, &frames[i].frame, &end);
             root < end; root++) {
            struct frame_root local = {
                .address = root->object, .frame = i, .method = chain.positions[0].function};
            if (root->tag == HPROF_LOCAL)
                TRY(visit(context, &local));
        }
    }
    return NULL;
}

static struct error *describe_mounted(struct heap_dump *dump, uint64_t address,
                                      struct managed_thread *carrier)
{
    struct heap *heap;
    struct heap_object object;
    struct virtual_thread mounted;
    bool is_pinned;
    TRY(program_heap(dump->jvm.program, &heap));
    TRY(heap_read_object(heap, address, &object));
    TRY(virtual_thread_read(&dump->jvm, heap, &object, &mounted, &is_pinned));
    if (!mounted.state)
        return NULL;
    if (!is_pinned)
        mounted.state = carrier->state;
    carrier->mounted = mounted;
    return NULL;
}

struct error *dump_describe_thread(void *instance, uint64_t id, struct managed_thread *thread)
{
    struct heap_dump *dump = instance;
    const struct dumped_thread *dumped = map_get(&dump->threads_by_id, id);
    *thread = (struct managed_thread){.is_managed = dumped != NULL};
    if (!dumped)
        return NULL;
    TRY(error_keep_fatal(java_thread_describe_object(&dump->jvm, dumped->object, thread)));
    // A core tells these roles by the JVM's own frames.
    if (dumped->frames.size == 0)
        thread->role = "runtime";
    if (thread->name && string_equal(thread->name, "main"))
        thread->role = "main";
    return dumped->mounted ? error_keep_fatal(describe_mounted(dump, dumped->mounted, thread))
                           : NULL;
}

struct error *dump_virtual_threads(void *instance, virtual_threads *threads,
                                   struct partial *partial)
{
    const struct hprof_class *class = dump_boot_class(instance, VIRTUAL_THREAD_DESCRIPTOR);
    return class && class->count > 0
               ? virtual_threads_list(instance, class->address, threads, partial)
               : NULL;
}
