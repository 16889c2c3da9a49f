#include "runtimes/hotspot/chunks.h"

#include "core/heap/index.h"
#include "core/heap/object.h"

enum {
    FIRST_WITH_VIRTUAL_THREADS = 19,
    LINK_WORDS = 2, // a frame pointer and a return address
};

struct chunk_search {
    struct hotspot *jvm;
    struct heap *heap;
    root_visitor *visit;
    void *context;
};

static struct error *consider(const struct chunk_search *search, uint64_t chunk, uint64_t slot,
                              uint64_t address)
{
    const struct heap_run *run = vector_find_range(&search->heap->runs, address);
    if (!run || !run_starts_object(search->heap, run, address))
        return NULL;
    struct root root = {.kind = ROOT_RUNTIME,
                        .strength = EDGE_DEPENDENT,
                        .name = "virtual thread's frame",
                        .slot = slot,
                        .object = address,
                        .key = chunk};
    return search->visit(search->context, &root);
}

// A collection compresses a chunk's references in place, so a slot may hold either kind.
static struct error *search_chunk(const struct chunk_search *search,
                                  const struct heap_object *chunk)
{
    struct reference_encoding encoding = search->jvm->format.references;
    uint64_t first;
    uint64_t count;
    TRY(object_field_bits(search->heap, chunk, "sp", &first));
    TRY(object_field_bits(search->heap, chunk, "size", &count));
    // The frame pointer that the innermost frame saved lies below it, and may be a reference.
    first -= min_u64(first, LINK_WORDS);
    for (uint64_t i = first; i < count; i++) {
        uint64_t slot = chunk->address + chunk->type->base_size + i * sizeof(slot);
        uint64_t word;
        TRY(target_read_word(search->jvm->target, slot, &word));
        TRY(consider(search, chunk->address, slot, word));
        uint64_t narrow = reference_decode(encoding, (uint32_t)word);
        if (encoding.size < sizeof(word) && narrow != word)
            TRY(consider(search, chunk->address, slot, narrow));
    }
    return NULL;
}

static struct error *search_batch(void *context, const struct object_batch *batch)
{
    const struct chunk_search *search = context;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->objects[i].type->id == search->jvm->chunk_class)
            TRY(search_chunk(search, &batch->objects[i]));
    }
    return NULL;
}

struct error *chunks_each_root(struct hotspot *jvm, struct heap *heap, root_visitor *visit,
                               void *context)
{
    struct partial reported_with_the_objects = {0};
    if (jvm->version < FIRST_WITH_VIRTUAL_THREADS)
        return NULL;
    TRY(heap_index(heap, &reported_with_the_objects));
    struct chunk_search search = {jvm, heap, visit, context};
    struct heap_walk walk = {.label = "finding virtual threads",
                             .visit = search_batch,
                             .context = &search,
                             .in_order = true};
    return jvm->chunk_class ? heap_walk_again(heap, &walk) : NULL;
}
