// To the collector a static field is no root: it is an element of an array that a handle or a
// thread keeps. Here each becomes a root of its own, and what has no name stays with its array. A
// collectible class's statics are no roots even so, since they live only as long as its loader.

#include "runtimes/dotnet/coreclr/heap/roots.h"

#include "runtimes/dotnet/coreclr/heap/com_wrappers.h"
#include "runtimes/dotnet/coreclr/heap/rows.h"
#include "runtimes/dotnet/coreclr/types/statics.h"
#include "runtimes/dotnet/coreclr/vm/threads.h"
#include "runtimes/dotnet/gc/gc_roots.h"

struct root_walk {
    struct coreclr *clr;
    struct heap *heap;
    struct map exception_handles; // These handles are visited as exceptions.
    root_visitor *visit;
    void *context;
};

// This is a static structure, in its box.
struct boxed_static {
    struct root_walk *walk;
    struct root root;
    struct heap_object box;
};

static struct error *visit_boxed_reference(void *context, struct reference reference)
{
    const struct boxed_static *boxed = context;
    struct root root = boxed->root;
    AUTO_TEXT struct text name = {0};
    text_format(&name, "%s.", root.name);
    TRY(object_append_link(boxed->walk->heap, &boxed->box, reference.offset, &name));
    root.name = text_string(&name);
    root.slot = boxed->box.address + reference.offset;
    root.object = reference.target;
    return boxed->walk->visit(boxed->walk->context, &root);
}

static struct error *visit_static(struct root_walk *walk, const struct static_class *class,
                                  const struct clr_field *field, uint64_t base, uint64_t thread)
{
    struct root root = {.kind = thread ? ROOT_THREAD_STATIC : ROOT_STATIC,
                        .slot = base + field->offset,
                        .thread = thread};
    TRY(target_read_word(walk->clr->target, root.slot, &root.object));
    if (!root.object)
        return NULL;
    AUTO_TEXT struct text name = {0};
    text_format(&name, "%s.%s", class->type->name, field->name);
    root.name = text_string(&name);
    if (field->storage == ECMA_CLASS)
        return walk->visit(walk->context, &root);

    struct boxed_static boxed = {.walk = walk, .root = root};
    TRY(heap_read_object(walk->heap, root.object, &boxed.box));
    return object_read_references(walk->heap, &boxed.box, visit_boxed_reference, &boxed);
}

// The thread is NULL for the statics that threads share.
static struct error *visit_class(struct root_walk *walk, const struct static_class *class,
                                 const struct thread_record *thread)
{
    struct static_bases bases = thread ? (struct static_bases){0} : class->bases;
    for (size_t i = 0; i < class->type->field_count; i++) {
        const struct clr_field *field = &class->type->fields[i];
        if (!field->is_static || !is_held_by_reference(field) || field->per_thread != !!thread)
            continue;
        if (thread && !bases.references)
            TRY(clr_thread_static_bases(walk->clr, &class->table, thread->address, &bases));
        if (!bases.references)
            break;
        TRY(visit_static(walk, class, field, bases.references, thread ? thread->id : 0));
    }
    return NULL;
}

static bool has_thread_statics(const struct clr_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].per_thread)
            return true;
    }
    return false;
}

static struct error *visit_statics(struct root_walk *walk)
{
    const thread_records *threads = &walk->clr->threads.records;
    const struct clr_statics *statics;
    TRY(clr_statics_load(walk->clr, &statics));
    vector_each (class, &statics->classes) {
        if (class->table.is_collectible)
            continue;
        TRY(visit_class(walk, class, NULL));
        for (size_t i = 0; has_thread_statics(class->type) && i < threads->count; i++)
            TRY(visit_class(walk, class, &threads->items[i]));
    }
    return NULL;
}

static struct error *visit_slot(struct root_walk *walk, struct root root)
{
    if (root.slot)
        TRY(target_read_word(walk->clr->target, root.slot, &root.object));
    if (root.kind == ROOT_EXCEPTION)
        TRY(map_put(&walk->exception_handles, root.slot, walk));
    return root.object ? walk->visit(walk->context, &root) : NULL;
}

static struct error *visit_thread(struct root_walk *walk, const struct thread_record *thread)
{
    struct coreclr *clr = walk->clr;
    struct root root = {
        .kind = ROOT_RUNTIME, .name = "storage of thread statics", .thread = thread->id};
    TRY(clr_thread_static_root(clr, thread->address, &root.slot));
    TRY(visit_slot(walk, root));

    AUTO_VECTOR clr_dispatches dispatches = {0};
    TRY(clr_thread_exceptions(clr, thread->address, &dispatches));
    root =
        (struct root){.kind = ROOT_EXCEPTION, .name = "exception in flight", .thread = thread->id};
    vector_each (dispatch, &dispatches) {
        root.slot = dispatch->handle;
        TRY(visit_slot(walk, root));
    }
    root.name = "last exception thrown";
    TRY(layout_read_word(&clr->layout, CLR_THREAD_LAST_THROWN, thread->address, &root.slot));
    return map_get(&walk->exception_handles, root.slot) ? NULL : visit_slot(walk, root);
}

static struct error *visit_handle(void *context, const struct root *root)
{
    struct root_walk *walk = context;
    struct root handle = *root;
    if (clr_wrapper_is_released(walk->clr, root))
        handle.strength = EDGE_WEAK;
    return map_get(&walk->exception_handles, root->slot) ? NULL
                                                         : walk->visit(walk->context, &handle);
}

static struct error *visit_all(struct root_walk *walk, struct partial *partial)
{
    struct dotnet_gc *gc = &walk->clr->gc;
    TRY(clr_threads_load(walk->clr));
    vector_each (thread, &walk->clr->threads.records)
        TRY(partial_go_on_without(partial, "thread statics and exceptions",
                                  visit_thread(walk, thread)));
    TRY(partial_go_on_without(partial, "handles", gc_each_handle(gc, visit_handle, walk)));
    TRY(partial_go_on_without(partial, "objects that await finalizers",
                              gc_each_finalizer_root(gc, walk->visit, walk->context)));
    return partial_go_on_without(partial, "statics", visit_statics(walk));
}

struct error *clr_roots_each(void *instance, struct heap *heap, root_visitor *visit, void *context,
                             struct partial *partial)
{
    struct root_walk walk = {.clr = instance, .heap = heap, .visit = visit, .context = context};
    struct error *error = visit_all(&walk, partial);
    map_deinit(&walk.exception_handles);
    return error;
}
