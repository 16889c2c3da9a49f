#include "runtimes/hotspot/virtual/chunk_roots.h"

#include "runtimes/hotspot/concurrent/z_references.h"
#include "runtimes/hotspot/virtual/chunks.h"
#include "runtimes/hotspot/virtual/rows.h"

static const char possible_root[] = "possible root: virtual thread's frame";

struct chunk_search {
    struct hotspot *jvm;
    struct heap *heap;
    root_visitor *visit;
    reference_visitor *visit_unlisted; // It serves a trace, and replaces `visit`.
    void *context;
    bool has_maps;
    struct window window;

    // These describe the chunk and the method in hand.
    struct chunk chunk;
    const char *method;
    struct text name;
};

static void chunk_search_deinit(struct chunk_search *search)
{
    window_deinit(&search->window);
    text_deinit(&search->name);
}

static struct error *consider(const struct chunk_search *search, const char *name, uint64_t slot,
                              uint64_t address)
{
    address = jvm_resolve(search->jvm, z_add_colour(search->jvm, address, search->chunk.colour));
    if (search->visit_unlisted) {
        struct reference reference = {slot - search->chunk.address, address,
                                      name == possible_root ? EDGE_WEAK : EDGE_STRONG};
        return heap_region_at(search->heap, address) || (address && name != possible_root)
                   ? search->visit_unlisted(search->context, reference)
                   : NULL;
    }
    if (!heap_starts_object(search->heap, address))
        return NULL;
    struct root root = {.kind = ROOT_RUNTIME,
                        .strength = EDGE_DEPENDENT,
                        .name = name,
                        .slot = slot,
                        .object = address,
                        .key = search->chunk.address};
    return search->visit(search->context, &root);
}

static struct error *visit_reference(void *context, uint64_t object, uint64_t slot,
                                     const char *method)
{
    struct chunk_search *search = context;
    if (!object)
        return NULL;
    if (method != search->method || search->name.length == 0) {
        search->method = method;
        text_truncate(&search->name, 0);
        text_append(&search->name, "local of a virtual thread");
        text_append(&search->name, method ? " in " : "");
        text_append(&search->name, method ? method : "");
        TRY(text_check(&search->name));
    }
    return consider(search, text_string(&search->name), slot, object);
}

// A collection compresses a chunk's references in place, so a slot may hold either kind.
static struct error *search_words(const struct chunk_search *search)
{
    const char *name = possible_root;
    struct reference_encoding encoding = search->jvm->format.references;
    // The frame pointer that the innermost frame saved lies below it, and may be a reference.
    for (uint64_t slot = search->chunk.top - LINK_SIZE; slot < search->chunk.end;
         slot += sizeof(slot)) {
        uint64_t word;
        TRY(target_read_word(search->jvm->target, slot, &word));
        TRY(consider(search, name, slot, word));
        if (encoding.size == sizeof(word))
            continue;
        TRY(consider(search, name, slot, reference_decode(encoding, (uint32_t)word)));
        TRY(consider(search, name, slot + encoding.size, reference_decode(encoding, word >> 32)));
    }
    return NULL;
}

static struct error *search_frames(struct chunk_search *search)
{
    struct frame_reader reader = {
        .jvm = search->jvm, .visit = visit_reference, .context = search, .window = &search->window};
    TRY(chunk_is_compressed(search->jvm, &search->chunk, &reader.is_compressed));
    return chunk_each_frame(&reader, &search->chunk, frame_each_reference);
}

// A chunk that is dead may have frames whose code is gone, and one that is being filled has none.
static struct error *search_chunk(struct chunk_search *search, const struct heap_object *object)
{
    TRY(chunk_read(search->jvm, object, &search->window, &search->chunk));
    if (!search->has_maps)
        return search_words(search);
    struct error *error = search_frames(search);
    if (!error)
        return NULL;
    TRY(error_keep_fatal(error));
    return search_words(search);
}

static struct error *search_batch(void *context, const struct object_batch *batch)
{
    struct chunk_search *search = context;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->objects[i].type->id == search->jvm->chunk_class)
            TRY(search_chunk(search, &batch->objects[i]));
    }
    return NULL;
}

bool chunks_have_maps(struct hotspot *jvm)
{
    uint64_t address;
    return jvm_is_known_version(jvm) &&
           !error_consume(layout_get(&jvm->layout, JVM_CHUNK_FLAGS_OFFSET, &address));
}

struct error *chunks_each_root(struct hotspot *jvm, struct heap *heap, root_visitor *visit,
                               void *context)
{
    struct partial reported_with_the_objects = {0};
    if (jvm->version < FIRST_WITH_VIRTUAL_THREADS)
        return NULL;
    TRY(heap_index(heap, &reported_with_the_objects));
    CLEANUP(chunk_search_deinit)
    struct chunk_search search = {.jvm = jvm, .heap = heap, .visit = visit, .context = context};
    search.has_maps = jvm->chunk_class && chunks_have_maps(jvm);
    return jvm->chunk_class
               ? heap_each_batch(heap, "finding virtual threads", search_batch, &search, NULL)
               : NULL;
}

struct error *chunk_each_reference(void *instance, struct heap *heap,
                                   const struct heap_object *object, reference_visitor *visit,
                                   void *context)
{
    CLEANUP(chunk_search_deinit)
    struct chunk_search search = {.jvm = instance,
                                  .heap = heap,
                                  .visit_unlisted = visit,
                                  .context = context,
                                  .has_maps = chunks_have_maps(instance)};
    return search_chunk(&search, object);
}
