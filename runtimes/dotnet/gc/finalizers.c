// Each heap has one array of finalizable objects, cut into parts by its fill pointers: a part for
// each generation, and then two for those that are ready, critical and not.

#include <inttypes.h>

#include "runtimes/dotnet/gc/gc_roots.h"

static struct error *find_queue(struct dotnet_gc *gc, const struct gc_heap *heap, uint64_t *queue)
{
    uint64_t member;
    TRY(gc_locate_member(gc, heap, GC_VARS_FINALIZE_QUEUE, GC_HEAP_OFFSETS_FINALIZE_QUEUE,
                         &member));
    return target_read_word(gc->target, member, queue);
}

static struct error *visit_queue(struct dotnet_gc *gc, uint64_t queue, finalizable_visitor *visit,
                                 void *context)
{
    uint64_t slot;
    uint64_t ready_parts;
    TRY(layout_get(&gc->layout, GC_FINALIZE_READY_PARTS, &ready_parts));
    TRY(layout_read_word(&gc->layout, GC_FINALIZE_ARRAY, queue, &slot));
    for (unsigned part = 0; part < GC_GENERATIONS + ready_parts; part++) {
        uint64_t end;
        TRY(layout_read_word(&gc->layout, GC_FINALIZE_FILL_POINTERS, queue + part * sizeof(end),
                             &end));
        if (end < slot || (end - slot) / sizeof(slot) > UINT32_MAX)
            return error_create(
                ERROR_CORRUPT, "the finalizer queue at 0x%" PRIx64 " is damaged; take another dump",
                queue);
        for (; slot < end; slot += sizeof(slot)) {
            struct finalizable finalizable = {.is_ready = part >= GC_GENERATIONS};
            TRY(target_read_word(gc->target, slot, &finalizable.object));
            if (finalizable.object)
                TRY(visit(context, &finalizable));
        }
    }
    return NULL;
}

struct error *gc_each_finalizable(void *instance, finalizable_visitor *visit, void *context)
{
    struct dotnet_gc *gc = instance;
    AUTO_VECTOR gc_heaps heaps = {0};
    TRY(gc_list_heaps(gc, &heaps));
    vector_each (heap, &heaps) {
        uint64_t queue;
        TRY(find_queue(gc, heap, &queue));
        TRY(visit_queue(gc, queue, visit, context));
    }
    return NULL;
}

struct root_listing {
    root_visitor *visit;
    void *context;
};

static struct error *visit_if_ready(void *context, const struct finalizable *finalizable)
{
    const struct root_listing *listing = context;
    struct root root = {
        .kind = ROOT_FINALIZER, .name = "finalizer queue", .object = finalizable->object};
    return finalizable->is_ready ? listing->visit(listing->context, &root) : NULL;
}

struct error *gc_each_finalizer_root(struct dotnet_gc *gc, root_visitor *visit, void *context)
{
    return gc_each_finalizable(gc, visit_if_ready, &(struct root_listing){visit, context});
}
