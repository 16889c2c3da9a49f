#include "runtimes/hotspot/virtual/chunks.h"

#include <inttypes.h>

#include "runtimes/hotspot/virtual/rows.h"
#include "runtimes/hotspot/virtual/running.h"

#define NO_CHUNK "a virtual thread's stack is no StackChunk"
#define LARGEST_CHUNK (64 * MIB)

enum {
    HAS_BITMAP = 0x10 // A collection sets this flag when it compresses the references in place.
};

// These are the offsets of a chunk's fields, of which all but `parent` count words. The first JVMs
// with chunks have the size of the arguments in place of the bottom.
struct chunk_fields {
    uint64_t class;
    uint64_t header_size;
    uint64_t top;
    uint64_t size;
    uint64_t bottom;
    bool has_bottom;
    uint64_t parent;
};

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
                                      const struct code_site *site, chunk_frame_visitor *visit,
                                      struct chunk_cursor *cursor)
{
    struct java_frame *frame = &cursor->frame;
    uint64_t first_local;
    // The saved frame pointer counts words from its own place.
    uint64_t base = frame->frame_pointer_slot + frame->frame_pointer * sizeof(uint64_t);
    if (base < cursor->link || base >= chunk->end)
        return cannot_follow(chunk);
    frame->frame_pointer = base;
    TRY(frame_read_address(reader, base, FRAME_LAST_OPERAND, &frame->stack_pointer));
    TRY(visit(reader, site, frame));
    TRY(frame_read_address(reader, base, FRAME_FIRST_LOCAL, &first_local));
    *cursor = (struct chunk_cursor){.link = base + LINK_SIZE};
    if (first_local + sizeof(uint64_t) >= chunk->bottom)
        cursor->link = chunk->end;
    return frame_read_address(reader, base, FRAME_CALLER_STACK, &cursor->frame.stack_pointer);
}

static struct error *step_compiled(const struct frame_reader *reader, const struct code_site *site,
                                   chunk_frame_visitor *visit, struct chunk_cursor *cursor)
{
    uint64_t stack_pointer = cursor->frame.stack_pointer;
    TRY(visit(reader, site, &cursor->frame));
    cursor->link = stack_pointer + site->blob.frame_size;
    cursor->frame =
        (struct java_frame){.stack_pointer = cursor->link,
                            .stub_map = site->blob.kind == CODE_STUB ? &site->map : NULL,
                            .stub_stack_pointer = stack_pointer};
    return NULL;
}

struct error *chunk_each_frame(const struct frame_reader *reader, const struct chunk *chunk,
                               chunk_frame_visitor *visit)
{
    struct chunk_cursor cursor = {.link = chunk->top, .frame.stack_pointer = chunk->top};
    while (cursor.link + LINK_SIZE < chunk->bottom) {
        const struct code_site *site;
        struct java_frame *frame = &cursor.frame;
        uint64_t link = cursor.link;
        frame->calls_java = true;
        frame->frame_pointer_slot = link - LINK_SIZE;
        TRY(frame_read_word(reader, frame->frame_pointer_slot, &frame->frame_pointer));
        TRY(frame_read_word(reader, link - sizeof(link), &frame->address));
        frame->address = target_plain_address(reader->jvm->target, frame->address);
        TRY(code_site_find(reader->jvm, frame->address, &site));
        TRY(site->blob.kind == CODE_INTERPRETER
                ? step_interpreted(reader, chunk, site, visit, &cursor)
                : step_compiled(reader, site, visit, &cursor));
        if (cursor.link <= link || cursor.link > chunk->end + LINK_SIZE)
            return cannot_follow(chunk);
    }
    return NULL;
}

static struct error *find_fields(struct hotspot *jvm, uint64_t chunk)
{
    if (jvm->chunk_fields)
        return NULL;
    struct chunk_fields found = {0};
    struct java_class *class;
    TRY(running_class(jvm, chunk, &class));
    if (!string_equal(class->name, "jdk.internal.vm.StackChunk"))
        return error_create(ERROR_CORRUPT, NO_CHUNK);
    found.class = class->address;
    found.header_size = align_down((uint32_t) class->layout, sizeof(uint64_t));
    found.has_bottom = !error_consume(running_offset(jvm, chunk, "bottom", &found.bottom));
    if (!found.has_bottom)
        TRY(running_offset(jvm, chunk, "argsize", &found.bottom));
    TRY(running_offset(jvm, chunk, "sp", &found.top));
    TRY(running_offset(jvm, chunk, "parent", &found.parent));
    TRY(running_offset(jvm, chunk, "size", &found.size));
    jvm->chunk_fields = ALLOCATED(arena_copy(&jvm->arena, &found, 1, sizeof(found)));
    return NULL;
}

struct error *chunk_read(struct hotspot *jvm, const struct heap_object *object,
                         struct window *window, struct chunk *chunk)
{
    TRY(find_fields(jvm, object->address));
    const struct chunk_fields *fields = jvm->chunk_fields;
    struct reference_encoding encoding = jvm->format.references;
    *chunk = (struct chunk){.address = object->address};
    TRY(target_span(jvm->target, object->address, object->size, window));
    const uint8_t *bytes = window->bytes.data;
    if (max_u64(max_u64(fields->top, fields->size), fields->bottom) + sizeof(uint32_t) >
            object->size ||
        fields->parent + encoding.size > object->size)
        return cannot_follow(chunk);
    uint64_t size = load_u32(bytes + fields->size);
    uint64_t bottom = min_u64(load_u32(bytes + fields->bottom), size);
    uint64_t parent = encoding.size == sizeof(uint64_t) ? load_u64(bytes + fields->parent)
                                                        : load_u32(bytes + fields->parent);
    chunk->start = object->address + fields->header_size;
    chunk->top = chunk->start + load_u32(bytes + fields->top) * sizeof(uint64_t);
    chunk->bottom = chunk->start + (fields->has_bottom ? bottom : size - bottom) * sizeof(uint64_t);
    chunk->end = chunk->start + size * sizeof(uint64_t);
    chunk->parent = reference_decode(encoding, parent);
    return jvm_has_plain_frames(jvm) ? target_read_word(jvm->target, chunk->end, &chunk->colour)
                                     : NULL;
}

struct error *chunk_read_at(struct hotspot *jvm, uint64_t address, struct window *window,
                            struct chunk *chunk)
{
    uint64_t class;
    uint64_t words;
    *chunk = (struct chunk){0};
    if (!address)
        return NULL;
    TRY(find_fields(jvm, address));
    TRY(running_class_address(jvm, address, &class));
    TRY(target_read_unsigned(jvm->target, address + jvm->chunk_fields->size, sizeof(uint32_t),
                             &words));
    struct heap_object object = {.address = address,
                                 .size = jvm->chunk_fields->header_size + words * sizeof(words)};
    return class == jvm->chunk_fields->class && object.size <= LARGEST_CHUNK
               ? chunk_read(jvm, &object, window, chunk)
               : error_create(ERROR_CORRUPT, NO_CHUNK);
}

struct error *chunk_is_compressed(struct hotspot *jvm, const struct chunk *chunk,
                                  bool *is_compressed)
{
    uint64_t offset;
    uint64_t flags;
    TRY(layout_read(&jvm->layout, JVM_CHUNK_FLAGS_OFFSET, 0, sizeof(int32_t), &offset));
    TRY(target_read_unsigned(jvm->target, chunk->address + offset, 1, &flags));
    *is_compressed = (flags & HAS_BITMAP) && jvm->format.references.size < sizeof(uint64_t);
    return NULL;
}
