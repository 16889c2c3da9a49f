// These functions give a plugin its view of a heap, whose structure is opaque to it.

#include "core/heap/walk/index.h"
#include "core/heap/walk/references.h"

bool heap_lacks_regions(const struct heap *heap)
{
    return heap->lacks_regions;
}

struct program *heap_program(const struct heap *heap)
{
    return heap->program;
}

struct target *heap_target(const struct heap *heap)
{
    return heap->program->target;
}

const struct heap_map *heap_description(const struct heap *heap)
{
    return &heap->map;
}

uint64_t heap_size(const struct heap *heap)
{
    return heap->size;
}

struct arena *heap_arena(struct heap *heap)
{
    return &heap->arena;
}

struct heap_type *heap_type_at(const struct heap *heap, size_t index)
{
    return index < heap->types.count ? heap->types.items[index] : NULL;
}

bool heap_starts_object(const struct heap *heap, uint64_t address)
{
    const struct heap_run *run = vector_find_range(&heap->runs, address);
    return run && run->starts && run_starts_object(heap, run, address);
}

struct error *object_read_references(struct heap *heap, const struct heap_object *object,
                                     reference_visitor *visit, void *context)
{
    AUTO_WINDOW struct window window = {0};
    TRY(target_span(heap->program->target, object->address, object->size, &window));
    return object_each_reference(heap, object, window.bytes.data, visit, context);
}

struct error *heap_each_batch(struct heap *heap, const char *label, batch_visitor *visit,
                              void *context, struct partial *partial)
{
    struct heap_walk walk = {.label = label, .visit = visit, .context = context, .in_order = true};
    return partial ? heap_walk(heap, &walk, partial) : heap_walk_again(heap, &walk);
}
