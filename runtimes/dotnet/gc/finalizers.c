// Each heap has one array of finalizable objects, cut into parts by its fill pointers: a part for
// each generation, and then two for those that are ready, critical and not.

#include <inttypes.h>

#include "runtimes/dotnet/gc/gc_roots.h"

enum {
    PARTS = GC_GENERATIONS + 2
};

static struct error *find_queue(struct dotnet_gc *gc, struct layout *layout,
                                const struct gc_heap *heap, uint64_t *queue)
{
    uint64_t variable;
    if (!gc->is_server) {
        TRY(layout_read_word(layout, GC_VARS_FINALIZE_QUEUE, gc->variables, &variable));
        return target_read_word(gc->target, variable, queue);
    }
    uint64_t index;
    uint64_t offset;
    TRY(layout_read_word(&gc->layout, GC_VARS_HEAP_OFFSETS, gc->variables, &variable));
    TRY(layout_get(layout, GC_HEAP_OFFSETS_FINALIZE_QUEUE, &index));
    TRY(target_read_unsigned(gc->target, variable + index * sizeof(int32_t), sizeof(int32_t),
                             &offset));
    return target_read_word(gc->target, heap->address + offset, queue);
}

static struct error *visit_queue(struct dotnet_gc *gc, struct layout *layout, uint64_t queue,
                                 finalizable_visitor *visit, void *context)
{
    uint64_t slot;
    TRY(layout_read_word(layout, GC_FINALIZE_ARRAY, queue, &slot));
    for (unsigned part = 0; part < PARTS; part++) {
        uint64_t end;
        TRY(layout_read_word(layout, GC_FINALIZE_FILL_POINTERS, queue + part * sizeof(end), &end));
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

struct error *gc_each_finalizable(struct dotnet_gc *gc, finalizable_visitor *visit, void *context)
{
    CLEANUP(layout_deinit) struct layout layout = {0};
    AUTO_VECTOR gc_heaps heaps = {0};
    TRY(gc_root_layout_init(gc, &layout));
    TRY(gc_list_heaps(gc, &heaps));
    vector_each (heap, &heaps) {
        uint64_t queue;
        TRY(find_queue(gc, &layout, heap, &queue));
        TRY(visit_queue(gc, &layout, queue, visit, context));
    }
    return NULL;
}
