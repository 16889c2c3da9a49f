#include "runtimes/hotspot/hprof/roots.h"

#include "runtimes/common/field_path.h"
#include "runtimes/hotspot/heap/finalizers.h"
#include "runtimes/hotspot/hprof/class_fields.h"
#include "runtimes/hotspot/hprof/reader.h"
#include "runtimes/hotspot/hprof/threads.h"

#define LOADER_DATA "class loader's data"

struct root_walk {
    struct heap_dump *dump;
    struct heap *heap;
    root_visitor *visit;
    void *context;
};

static struct error *visit_object(const struct root_walk *walk, struct root root, uint64_t object)
{
    root.object = object;
    root.strength = root.key ? EDGE_DEPENDENT : EDGE_STRONG;
    return object ? walk->visit(walk->context, &root) : NULL;
}

// What a class holds is a root if that can never be unloaded, and otherwise depends on it.
static struct error *visit_class(const struct root_walk *walk, const struct hprof_class *class)
{
    const struct hprof_index *index = &walk->dump->index;
    struct root data = {
        .kind = ROOT_RUNTIME, .name = LOADER_DATA, .key = dump_class_keeper(walk->dump, class)};
    struct root own = data;
    struct java_class *named;
    own.key = data.key ? class->address : 0;
    TRY(class_find(&walk->dump->jvm, class->address, &named));
    TRY(visit_object(walk, data, class->id ? class->address : 0));
    TRY(visit_object(walk, own, hprof_address(index, class->loader)));
    TRY(visit_object(walk, own, hprof_address(index, class->signers)));
    TRY(visit_object(walk, own, hprof_address(index, class->domain)));
    vector_each (field, &class->statics) {
        AUTO_TEXT struct text name = {0};
        if (field->code != HPROF_REFERENCE || !field->value || field->is_in_class_object)
            continue;
        text_format(&name, "%s.%s", named->name, field->name);
        struct root root = {.kind = ROOT_STATIC, .name = text_string(&name), .key = own.key};
        TRY(visit_object(walk, hprof_field_is_added(field) ? own : root,
                         hprof_address(index, field->value)));
    }
    return NULL;
}

// A virtual thread that is not mounted has its frames in the heap, so its locals live with it.
static struct error *visit_parked(const struct root_walk *walk, const struct dumped_thread *thread)
{
    struct root root = {.kind = ROOT_RUNTIME};
    TRY(error_keep_fatal(
        path_bits(walk->heap, reference_to(thread->object), "cont.tail", &root.key)));
    root.key = root.key ? root.key : thread->object;
    for (const struct hprof_root *local = thread->roots; local < thread->roots + thread->root_count;
         local++) {
        const struct source_position *source = NULL;
        AUTO_TEXT struct text name = {0};
        if (local->depth < dumped_frame_count(walk->dump, thread))
            TRY(error_keep_fatal(dumped_frame_source(walk->dump, thread, local->depth, &source)));
        text_format(&name, "local of a virtual thread%s%s", source ? " in " : "",
                    source ? source->function : "");
        root.name = text_string(&name);
        TRY(visit_object(walk, root, local->object));
    }
    return NULL;
}

// Core asks for the locals of a platform thread's frames, so this visits only what is in none.
static struct error *visit_held(const struct root_walk *walk, const struct dumped_thread *thread,
                                struct root own)
{
    struct root handle = {.kind = ROOT_HANDLE, .name = "JNI Local", .thread = own.thread};
    TRY(visit_object(walk, own, thread->object));
    for (const struct hprof_root *root = thread->roots; root < thread->roots + thread->root_count;
         root++) {
        if (root->tag != HPROF_LOCAL || root->depth >= dumped_frame_count(walk->dump, thread))
            TRY(visit_object(walk, root->tag == HPROF_JNI_LOCAL ? handle : own, root->object));
    }
    return NULL;
}

static struct error *visit_platform(const struct root_walk *walk,
                                    const struct dumped_thread *thread, struct map *mounted)
{
    AUTO_TEXT struct text label = {0};
    TRY(thread_append_label(walk->dump->jvm.program, thread->id, &label));
    struct root own = {
        .kind = ROOT_THREAD_STATIC, .name = text_string(&label), .thread = thread->id};
    TRY(visit_held(walk, thread, own));
    const struct dumped_thread *carried = dump_thread_at(walk->dump, thread->mounted);
    if (!carried)
        return visit_object(walk, own, thread->mounted);
    TRY(map_put(mounted, carried->object, mounted));
    return visit_held(walk, carried, own);
}

static struct error *visit_threads(const struct root_walk *walk, struct map *serials)
{
    AUTO_MAP struct map mounted = {0};
    vector_each (thread, &walk->dump->threads) {
        if (thread->serial)
            TRY(map_put(serials, thread->serial, thread));
        if (thread->id)
            TRY(visit_platform(walk, thread, &mounted));
    }
    vector_each (thread, &walk->dump->threads) {
        TRY(program_check_interrupt(walk->dump->jvm.program));
        if (!thread->id && !map_get(&mounted, thread->object))
            TRY(visit_parked(walk, thread));
    }
    return NULL;
}

// The JVM lists its own handles among JNI's. They have its tables, such as that of archived
// objects.
static bool is_jvms_own(const struct heap_dump *dump, uint64_t object)
{
    const struct hprof_class *class = dump_class_of(dump, object);
    return class && string_starts_with(class->descriptor, "[Ljava/lang/");
}

static struct error *visit_unthreaded(const struct root_walk *walk, const struct map *serials)
{
    vector_each (dumped, &walk->dump->index.stretches.roots) {
        struct root root = {.kind = ROOT_RUNTIME, .name = "VM Global"};
        if (dumped->tag == HPROF_JNI_GLOBAL && !is_jvms_own(walk->dump, dumped->object))
            root = (struct root){.kind = ROOT_HANDLE, .name = "JNI Global"};
        else if (dumped->tag == HPROF_STICKY_CLASS)
            root.name = LOADER_DATA;
        else if (dumped->tag == HPROF_BUSY_MONITOR)
            root.name = "monitor in use";
        if (dumped->tag != HPROF_THREAD && !map_get(serials, dumped->thread))
            TRY(visit_object(walk, root, dumped->object));
    }
    return NULL;
}

static struct error *visit_finalizable(void *context, const struct finalizable *finalizable)
{
    struct root root = {.kind = ROOT_FINALIZER, .name = "finalizer queue"};
    return finalizable->is_ready ? visit_object(context, root, finalizable->object) : NULL;
}

static struct error *check_virtual_threads(struct heap_dump *dump, struct partial *partial)
{
    AUTO_VECTOR virtual_threads threads = {0};
    AUTO_MAP struct map mounted = {0};
    struct partial reported = {0};
    vector_each (thread, &dump->threads) {
        if (!thread->id)
            return NULL;
        if (thread->mounted)
            TRY(map_put(&mounted, thread->mounted, thread));
    }
    TRY(dump_virtual_threads(dump, &threads, &reported));
    if (threads.count > mounted.count)
        partial_add(partial, 0, 0,
                    "what %zu virtual threads hold counts as garbage, since " NO_VIRTUAL_FRAMES,
                    threads.count - mounted.count);
    return NULL;
}

struct error *dump_roots_each(void *instance, struct heap *heap, root_visitor *visit, void *context,
                              struct partial *partial)
{
    struct root_walk walk = {instance, heap, visit, context};
    AUTO_MAP struct map serials = {0};
    hprof_each_class (class, &walk.dump->index.classes)
        TRY(visit_class(&walk, class));
    TRY(dump_class_value_roots(walk.dump, heap, visit, context));
    TRY(visit_threads(&walk, &serials));
    TRY(visit_unthreaded(&walk, &serials));
    TRY(check_virtual_threads(walk.dump, partial));
    return partial_go_on_without(partial, "of the objects that await their finalizers",
                                 java_finalizable_each(instance, visit_finalizable, &walk));
}
