#include "runtimes/dotnet/eventpipe/nettrace_blocks.h"

// The runtime writes a sequence point for each 10 MiB of its buffers.
#define MOST_WINDOW_BYTES (512 * MIB)
#define MOST_TYPE_BYTES (64 * MIB)
#define NANOSECONDS 1000000000

enum {
    MOST_THREADS = 1 << 20,
    ENTRY_COST = 64, // A map takes about so many bytes for each of its entries.
    BLOCK_IS_COMPRESSED = 1,
    ACTIVITY_ID_SIZE = 16,
};

// A header has only what differs from the one before it, and its first byte says what that is.
enum {
    HAS_TYPE = 1 << 0,
    HAS_SEQUENCE = 1 << 1,
    HAS_THREAD = 1 << 2,
    HAS_STACK = 1 << 3,
    HAS_ACTIVITY = 1 << 4,
    HAS_RELATED_ACTIVITY = 1 << 5,
    IS_SORTED = 1 << 6, // No event after it in the stream is earlier.
    HAS_SIZE = 1 << 7,
};

struct header {
    uint64_t flags;
    uint64_t type;
    uint32_t sequence;
    uint64_t writer; // This thread wrote the event, and numbered it.
    uint64_t thread; // The event is about this thread.
    uint64_t stack;
    uint64_t ticks;
    uint64_t size;
};

struct error *nettrace_damaged(const char *how)
{
    return error_create(ERROR_CORRUPT, "the stream of events is damaged, since %s", how);
}

static struct error *skip_block_header(struct cursor *block)
{
    uint64_t size = cursor_unsigned(block, sizeof(uint16_t));
    uint64_t flags = cursor_unsigned(block, sizeof(uint16_t));
    cursor_take(block, size - block->offset);
    if (block->overrun || (flags & BLOCK_IS_COMPRESSED))
        return NULL;
    return error_create(ERROR_UNSUPPORTED, "the events' headers are not compressed, as those of "
                                           "every known runtime are");
}

// The result is false at the end of the block, and at an overrun.
static bool next_record(struct cursor *block, struct header *header, struct bytes *payload)
{
    if (!cursor_has_more(block))
        return false;
    header->flags = cursor_unsigned(block, 1);
    if (header->flags & HAS_TYPE)
        header->type = cursor_varint(block);
    if (header->flags & HAS_SEQUENCE) {
        header->sequence += (uint32_t)cursor_varint(block);
        header->writer = cursor_varint(block);
        cursor_varint(block); // This is the processor.
    }
    header->sequence += header->type != 0;
    if (header->flags & HAS_THREAD)
        header->thread = cursor_varint(block);
    if (header->flags & HAS_STACK)
        header->stack = cursor_varint(block);
    header->ticks += cursor_varint(block);
    cursor_take(block, header->flags & HAS_ACTIVITY ? ACTIVITY_ID_SIZE : 0);
    cursor_take(block, header->flags & HAS_RELATED_ACTIVITY ? ACTIVITY_ID_SIZE : 0);
    if (header->flags & HAS_SIZE)
        header->size = cursor_varint(block);
    *payload = bytes_slice(block->bytes, block->offset, header->size);
    return cursor_take(block, header->size) != NULL;
}

static struct error *keep_bytes(struct bytes *bytes, struct arena *arena)
{
    bytes->data = bytes->size ? ALLOCATED(arena_copy(arena, bytes->data, bytes->size, 1)) : NULL;
    return NULL;
}

static struct error *read_type(struct nettrace_reader *reader, struct bytes bytes)
{
    struct arena *arena = &reader->type_arena;
    reader->type_bytes += bytes.size + sizeof(struct nettrace_type) + ENTRY_COST;
    if (reader->type_bytes > MOST_TYPE_BYTES)
        return nettrace_damaged("it describes too many kinds of event");
    struct cursor payload = cursor_at(bytes, 0);
    struct nettrace_type *type = ALLOCATED(arena_new(arena, struct nettrace_type, 1));
    uint64_t key = cursor_unsigned(&payload, sizeof(uint32_t));
    type->provider = ALLOCATED(nettrace_keep_string(&payload, arena));
    type->id = (uint32_t)cursor_unsigned(&payload, sizeof(uint32_t));
    type->name = ALLOCATED(nettrace_keep_string(&payload, arena));
    cursor_take(&payload, sizeof(uint64_t)); // These are its keywords.
    type->version = (uint32_t)cursor_unsigned(&payload, sizeof(uint32_t));
    cursor_take(&payload, sizeof(uint32_t)); // This is its level.
    if (payload.overrun)
        return nettrace_damaged("the description of an event is cut off");
    TRY(payload_schema_read_v4(&type->schema, &payload, arena));
    reader->type_bytes += type->schema.bytes;
    return map_put(&reader->types, key, type);
}

struct error *nettrace_read_types(struct nettrace_reader *reader, struct cursor *block)
{
    struct header header = {0};
    TRY(skip_block_header(block));
    for (struct bytes payload; next_record(block, &header, &payload);)
        TRY(read_type(reader, payload));
    return NULL;
}

static struct error *spend(struct nettrace_window *window, uint64_t bytes)
{
    window->bytes += bytes;
    return window->bytes > MOST_WINDOW_BYTES ? nettrace_damaged("it lacks sequence points") : NULL;
}

struct error *nettrace_read_stacks(struct nettrace_reader *reader, struct cursor *block)
{
    struct nettrace_window *window = &reader->window;
    uint64_t first = cursor_unsigned(block, sizeof(uint32_t));
    uint64_t count = cursor_unsigned(block, sizeof(uint32_t));
    for (uint64_t i = 0; i < count; i++) {
        uint64_t size = cursor_unsigned(block, sizeof(uint32_t));
        const uint8_t *addresses = cursor_take(block, size);
        if (!addresses)
            break;
        TRY(spend(window, size + ENTRY_COST));
        struct bytes *stack = ALLOCATED(arena_new(&window->arena, struct bytes, 1));
        *stack = (struct bytes){addresses, align_down(size, sizeof(uint64_t))};
        TRY(keep_bytes(stack, &window->arena));
        TRY(map_put(&window->stacks, first + i, stack));
    }
    return NULL;
}

static uint64_t to_ns(const struct nettrace_reader *reader, uint64_t ticks)
{
    uint64_t rate = reader->ticks_per_second;
    return ticks / rate * NANOSECONDS + ticks % rate * NANOSECONDS / rate;
}

static struct error *add_event(struct nettrace_reader *reader, struct nettrace_event event)
{
    event.order = reader->events_read++;
    TRY(spend(&reader->window, sizeof(event) + event.payload.size));
    TRY(keep_bytes(&event.payload, &reader->window.arena));
    return vector_push(&reader->window.events, event);
}

static uint32_t latest_number(const struct map *sequences, uint64_t thread)
{
    uintptr_t kept = (uintptr_t)map_get(sequences, thread);
    return kept ? (uint32_t)(kept - 1) : 0;
}

static struct error *keep_number(struct map *sequences, uint64_t thread, uint32_t number)
{
    if (sequences->count >= MOST_THREADS)
        return nettrace_damaged("it has too many threads");
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return map_put(sequences, thread, (void *)((uintptr_t)number + 1));
}

// A thread numbers its events from 1, those that are dropped too. The numbers wrap around, and fall
// back when a new thread has the id of an old one.
static uint32_t count_between(uint32_t earlier, uint32_t later)
{
    return later - earlier <= INT32_MAX ? later - earlier : 0;
}

static struct error *add_loss(struct nettrace_reader *reader, uint64_t time_ns, uint32_t lost)
{
    return lost ? add_event(reader, (struct nettrace_event){.time_ns = time_ns, .lost = lost})
                : NULL;
}

struct error *nettrace_read_events(struct nettrace_reader *reader, struct cursor *block)
{
    struct nettrace_window *window = &reader->window;
    struct header header = {0};
    TRY(skip_block_header(block));
    for (struct bytes payload; next_record(block, &header, &payload);) {
        const struct bytes *stack = map_get(&window->stacks, header.stack);
        struct nettrace_event event = {.time_ns = to_ns(reader, header.ticks),
                                       .type = map_get(&reader->types, header.type),
                                       .thread = header.thread,
                                       .stack = stack ? *stack : (struct bytes){0},
                                       .payload = payload};
        if (!event.type)
            return nettrace_damaged("an event has no description");
        uint32_t latest = latest_number(&reader->sequences, header.writer);
        TRY(add_loss(reader, event.time_ns, count_between(latest, header.sequence - 1)));
        TRY(keep_number(&reader->sequences, header.writer, header.sequence));
        TRY(add_event(reader, event));
        if (header.flags & IS_SORTED)
            window->settled_ns = max_u64(window->settled_ns, event.time_ns);
    }
    return NULL;
}

// A sequence point lists the threads that are alive, each with a number that it has reached.
struct error *nettrace_read_sequence_point(struct nettrace_reader *reader, struct cursor *block)
{
    AUTO_MAP struct map earlier = reader->sequences;
    reader->sequences = (struct map){0};
    reader->window.is_closed = true;
    uint64_t time_ns = to_ns(reader, cursor_unsigned(block, sizeof(uint64_t)));
    for (uint64_t left = cursor_unsigned(block, sizeof(uint32_t)); left > 0; left--) {
        uint64_t thread = cursor_unsigned(block, sizeof(uint64_t));
        uint32_t reached = (uint32_t)cursor_unsigned(block, sizeof(uint32_t));
        if (block->overrun)
            break;
        uint32_t latest = latest_number(&earlier, thread);
        uint32_t lost = count_between(latest, reached);
        TRY(add_loss(reader, time_ns, lost));
        TRY(keep_number(&reader->sequences, thread, latest + lost));
    }
    return NULL;
}
