// To the collector a static field is no root: it is a slot of an anonymous object, a "store", which
// a strong handle or a thread keeps, directly or through arrays. Here each slot becomes a root of
// its own. The stores' reference maps say which slots there are, so none depends on having a name.

#include "runtimes/dotnet/nativeaot/heap/roots.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/gc/gc_roots.h"
#include "runtimes/dotnet/nativeaot/heap/slot_names.h"
#include "runtimes/dotnet/nativeaot/vm/threads.h"

enum {
    ARRAYS_ABOVE_STORES = 2, // There is an array of modules, and for each module one of classes.
};

struct root_walk {
    struct nativeaot *aot;
    struct heap *heap;
    struct slot_names names;
    struct map seen; // It has the stores, and their arrays, that have been visited.
    root_visitor *visit;
    void *context;
    struct partial *partial;
};

// This is a store, or an array above stores.
struct store {
    struct root_walk *walk;
    uint64_t address;
    uint64_t thread; // It is 0 for plain statics.
    int64_t index;   // This is its place in its array, or INLINED_INDEX.
    unsigned depth;
    const struct heap_type *type;
};

static struct error *visit_store(struct store store);

static struct error *visit_slot(void *context, struct reference reference)
{
    const struct store *store = context;
    struct root_walk *walk = store->walk;
    if (!store->type->is_anonymous) {
        uint64_t index = (reference.offset - store->type->first_element) / sizeof(uint64_t);
        return visit_store((struct store){walk, reference.target, store->thread, (int64_t)index,
                                          store->depth + 1, NULL});
    }
    // The runtime keeps a thread's inlined store in one of that store's own slots.
    if (reference.target == store->address)
        return NULL;
    struct root root = {
        .kind = store->thread ? ROOT_THREAD_STATIC : ROOT_STATIC,
        .slot = store->address + reference.offset,
        .object = reference.target,
        .thread = store->thread,
    };
    AUTO_TEXT struct text name = {0};
    if (store->thread)
        TRY(append_thread_static_name(&walk->names, store->index, reference.offset, &name));
    else
        TRY(append_static_name(&walk->names, root.slot, &name));
    root.name = text_string(&name);
    return walk->visit(walk->context, &root);
}

static struct error *visit_store(struct store store)
{
    struct root_walk *walk = store.walk;
    if (store.depth > ARRAYS_ABOVE_STORES || map_get(&walk->seen, store.address))
        return NULL;
    TRY(map_put(&walk->seen, store.address, walk));
    struct heap_object object;
    TRY(heap_read_object(walk->heap, store.address, &object));
    store.type = object.type;
    return object_read_references(walk->heap, &object, visit_slot, &store);
}

static struct error *visit_stores(struct root_walk *walk, uint64_t slot, uint64_t thread)
{
    struct root root = {.kind = ROOT_RUNTIME,
                        .name = thread ? "storage of thread statics" : "storage of statics",
                        .slot = slot,
                        .thread = thread};
    TRY(target_read_word(walk->aot->target, slot, &root.object));
    if (!root.object)
        return NULL;
    TRY(walk->visit(walk->context, &root));
    return visit_store((struct store){walk, root.object, thread, INLINED_INDEX, 0, NULL});
}

// A program cannot get hold of a store, so an array that begins with one is the runtime's.
static bool leads_to_store(struct root_walk *walk, uint64_t address)
{
    for (unsigned depth = 0; depth <= ARRAYS_ABOVE_STORES; depth++) {
        struct heap_object object;
        if (!address || error_consume(heap_read_object(walk->heap, address, &object)))
            return false;
        if (object.type->is_anonymous)
            return true;
        if (object.type->elements.count == 0 || object.size == object.type->base_size ||
            error_consume(target_read_word(walk->aot->target, address + object.type->first_element,
                                           &address)))
            return false;
    }
    return false;
}

static struct error *visit_handle(void *context, const struct root *root)
{
    struct root_walk *walk = context;
    if (root->strength == EDGE_STRONG && leads_to_store(walk, root->object))
        return partial_go_on_without(walk->partial, "statics", visit_stores(walk, root->slot, 0));
    return walk->visit(walk->context, root);
}

static struct error *visit_thread_statics(struct root_walk *walk,
                                          const struct thread_record *thread)
{
    struct layout *layout = &walk->aot->layout;
    uint64_t offset;
    uint64_t entry;
    TRY(layout_get(layout, AOT_THREAD_STATICS, &offset));
    TRY(visit_stores(walk, thread->address + offset, thread->id));
    TRY(layout_get(layout, AOT_INLINED_STORE, &offset));
    TRY(layout_read_word(layout, AOT_THREAD_INLINED_STATICS, thread->address, &entry));
    struct list_guard guard = {.items = "thread statics"};
    while (entry) {
        TRY(list_guard_step(&guard, entry));
        TRY(visit_stores(walk, entry + offset, thread->id));
        TRY(layout_read_word(layout, AOT_INLINED_NEXT, entry, &entry));
    }
    return NULL;
}

static struct error *visit_exceptions(struct root_walk *walk, const struct thread_record *thread)
{
    struct layout *layout = &walk->aot->layout;
    uint64_t offset;
    uint64_t dispatch;
    TRY(layout_get(layout, AOT_EXCEPTION_INFO_OBJECT, &offset));
    TRY(layout_read_word(layout, AOT_THREAD_EXCEPTIONS, thread->address, &dispatch));
    struct list_guard guard = {.items = "exceptions"};
    while (dispatch) {
        TRY(list_guard_step(&guard, dispatch));
        struct root root = {.kind = ROOT_EXCEPTION,
                            .name = "exception in flight",
                            .slot = dispatch + offset,
                            .thread = thread->id};
        TRY(target_read_word(walk->aot->target, root.slot, &root.object));
        if (root.object)
            TRY(walk->visit(walk->context, &root));
        TRY(layout_read_word(layout, AOT_EXCEPTION_INFO_PREVIOUS, dispatch, &dispatch));
    }
    return NULL;
}

static struct error *visit_all(struct root_walk *walk)
{
    struct nativeaot *aot = walk->aot;
    TRY(slot_names_load(aot, &walk->names));
    TRY(partial_go_on_without(walk->partial, "threads", threads_load(aot)));
    TRY(partial_go_on_without(walk->partial, "handles and statics",
                              gc_each_handle(&aot->gc, visit_handle, walk)));
    TRY(partial_go_on_without(walk->partial, "objects that await finalizers",
                              gc_each_finalizer_root(&aot->gc, walk->visit, walk->context)));
    vector_each (thread, &aot->threads.records) {
        TRY(partial_go_on_without(walk->partial, "thread statics",
                                  visit_thread_statics(walk, thread)));
        TRY(partial_go_on_without(walk->partial, "exceptions", visit_exceptions(walk, thread)));
    }
    return NULL;
}

struct error *roots_each(void *instance, struct heap *heap, root_visitor *visit, void *context,
                         struct partial *partial)
{
    struct root_walk walk = {
        .aot = instance, .heap = heap, .visit = visit, .context = context, .partial = partial};
    struct error *error = visit_all(&walk);
    slot_names_deinit(&walk.names);
    map_deinit(&walk.seen);
    return error;
}

struct error *roots_each_of_thread(struct nativeaot *aot, struct heap *heap,
                                   const struct thread_record *thread, root_visitor *visit,
                                   void *context)
{
    struct root_walk walk = {.aot = aot, .heap = heap, .visit = visit, .context = context};
    struct error *error = visit_thread_statics(&walk, thread);
    map_deinit(&walk.seen);
    return error;
}
