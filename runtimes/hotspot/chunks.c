#include "runtimes/hotspot/chunks.h"

#include <inttypes.h>

#include "core/heap/index.h"
#include "core/heap/object.h"
#include "runtimes/hotspot/stack_maps/frame_roots.h"

enum {
    FIRST_WITH_VIRTUAL_THREADS = 19,
    LINK_SIZE = 16,    // a frame pointer and a return address
    HAS_BITMAP = 0x10, // A collection sets this flag when it compresses the references in place.
};

// A chunk's frames lie from `top`, the innermost, to `bottom`. Arguments follow until `end`.
struct chunk {
    uint64_t address;
    uint64_t top;
    uint64_t bottom;
    uint64_t end;
};

// Where a chunk has its counts of words. The first JVMs have that of the arguments for the bottom.
struct chunk_fields {
    uint64_t top;
    uint64_t size;
    uint64_t bottom;
    bool has_bottom;
};

struct chunk_search {
    struct hotspot *jvm;
    struct heap *heap;
    root_visitor *visit;
    void *context;
    uint64_t flags_offset; // It is 0 if the maps cannot be used.
    struct chunk_fields fields;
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
    const struct heap_run *run = vector_find_range(&search->heap->runs, address);
    if (!run || !run_starts_object(search->heap, run, address))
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
    static const char name[] = "possible root: virtual thread's frame";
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

static struct error *cannot_follow(const struct chunk *chunk)
{
    return error_create(ERROR_CORRUPT,
                        "the frames of the chunk at 0x%" PRIx64 " cannot be followed",
                        chunk->address);
}

// A frame's return address and saved frame pointer end at `link`. An interpreted callee may have
// moved them, so that they do not adjoin the frame.
struct chunk_cursor {
    uint64_t link;
    struct java_frame frame;
};

static struct error *step_interpreted(const struct frame_reader *reader, const struct chunk *chunk,
                                      const struct code_site *site, struct chunk_cursor *cursor)
{
    struct java_frame *frame = &cursor->frame;
    uint64_t first_local;
    // The saved frame pointer counts words from its own place.
    uint64_t base = frame->frame_pointer_slot + frame->frame_pointer * sizeof(uint64_t);
    if (base < cursor->link || base >= chunk->end)
        return cannot_follow(chunk);
    frame->frame_pointer = base;
    TRY(frame_read_address(reader, base, FRAME_LAST_OPERAND, &frame->stack_pointer));
    TRY(frame_each_reference(reader, site, frame));
    TRY(frame_read_address(reader, base, FRAME_FIRST_LOCAL, &first_local));
    *cursor = (struct chunk_cursor){.link = base + LINK_SIZE};
    if (first_local + sizeof(uint64_t) >= chunk->bottom)
        cursor->link = chunk->end;
    return frame_read_address(reader, base, FRAME_CALLER_STACK, &cursor->frame.stack_pointer);
}

static struct error *step_compiled(const struct frame_reader *reader, const struct code_site *site,
                                   struct chunk_cursor *cursor)
{
    uint64_t stack_pointer = cursor->frame.stack_pointer;
    TRY(frame_each_reference(reader, site, &cursor->frame));
    cursor->link = stack_pointer + site->blob.frame_size;
    cursor->frame =
        (struct java_frame){.stack_pointer = cursor->link,
                            .stub_map = site->blob.kind == CODE_STUB ? &site->map : NULL,
                            .stub_stack_pointer = stack_pointer};
    return NULL;
}

static struct error *search_frames(struct chunk_search *search)
{
    struct hotspot *jvm = search->jvm;
    const struct chunk *chunk = &search->chunk;
    uint64_t flags;
    TRY(target_read_unsigned(jvm->target, chunk->address + search->flags_offset, 1, &flags));
    struct frame_reader reader = {.jvm = jvm,
                                  .visit = visit_reference,
                                  .context = search,
                                  .is_compressed = (flags & HAS_BITMAP) &&
                                                   jvm->format.references.size < sizeof(uint64_t),
                                  .window = &search->window};
    struct chunk_cursor cursor = {.link = chunk->top, .frame.stack_pointer = chunk->top};
    while (cursor.link + LINK_SIZE < chunk->bottom) {
        const struct code_site *site;
        struct java_frame *frame = &cursor.frame;
        uint64_t link = cursor.link;
        frame->calls_java = true;
        frame->frame_pointer_slot = link - LINK_SIZE;
        TRY(frame_read_word(&reader, frame->frame_pointer_slot, &frame->frame_pointer));
        TRY(frame_read_word(&reader, link - sizeof(link), &frame->address));
        TRY(code_site_find(jvm, frame->address, &site));
        TRY(site->blob.kind == CODE_INTERPRETER ? step_interpreted(&reader, chunk, site, &cursor)
                                                : step_compiled(&reader, site, &cursor));
        if (cursor.link <= link || cursor.link > chunk->end + LINK_SIZE)
            return cannot_follow(chunk);
    }
    return NULL;
}

static struct error *find_field(struct heap *heap, const struct heap_object *chunk,
                                const char *name, uint64_t *offset)
{
    struct value field;
    TRY(object_field(heap, chunk, name, &field));
    *offset = field.address - chunk->address;
    return NULL;
}

static struct error *find_fields(struct heap *heap, const struct heap_object *chunk,
                                 struct chunk_fields *fields)
{
    fields->has_bottom = !failed(find_field(heap, chunk, "bottom", &fields->bottom));
    if (!fields->has_bottom)
        TRY(find_field(heap, chunk, "argsize", &fields->bottom));
    TRY(find_field(heap, chunk, "sp", &fields->top));
    return find_field(heap, chunk, "size", &fields->size);
}

static struct error *read_chunk(struct chunk_search *search, const struct heap_object *object)
{
    const struct chunk_fields *fields = &search->fields;
    if (!fields->size)
        TRY(find_fields(search->heap, object, &search->fields));
    TRY(target_span(search->jvm->target, object->address, object->size, &search->window));
    const uint8_t *bytes = search->window.bytes.data;
    if (max_u64(max_u64(fields->top, fields->size), fields->bottom) + sizeof(uint32_t) >
        object->size)
        return cannot_follow(&(struct chunk){.address = object->address});
    uint64_t size = load_u32(bytes + fields->size);
    uint64_t bottom = min_u64(load_u32(bytes + fields->bottom), size);
    uint64_t start = object->address + object->type->base_size;
    search->chunk = (struct chunk){.address = object->address,
                                   .top = start + load_u32(bytes + fields->top) * sizeof(uint64_t),
                                   .bottom = start + (fields->has_bottom ? bottom : size - bottom) *
                                                         sizeof(uint64_t),
                                   .end = start + size * sizeof(uint64_t)};
    return NULL;
}

// A chunk that is dead may have frames whose code is gone, and one that is being filled has none.
static struct error *search_chunk(struct chunk_search *search, const struct heap_object *object)
{
    TRY(read_chunk(search, object));
    if (!search->flags_offset)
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
    return jvm_is_known_version(jvm->version) &&
           !failed(layout_get(&jvm->layout, JVM_CHUNK_FLAGS_OFFSET, &address));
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
    if (jvm->chunk_class && chunks_have_maps(jvm))
        TRY(layout_read(&jvm->layout, JVM_CHUNK_FLAGS_OFFSET, 0, sizeof(int32_t),
                        &search.flags_offset));
    struct heap_walk walk = {.label = "finding virtual threads",
                             .visit = search_batch,
                             .context = &search,
                             .in_order = true};
    return jvm->chunk_class ? heap_walk_again(heap, &walk) : NULL;
}
