#include "runtimes/dotnet/eventpipe/nettrace_blocks.h"

// The runtime writes a sequence point for each 10 MiB of its buffers.
#define MOST_WINDOW_BYTES (512 * MIB)

enum {
    MOST_THREADS = 1 << 20,
    FORGETS_THREADS = 1, // These two are flags of a sequence point.
    FORGETS_TYPES = 2,
};

struct header {
    bool is_v6;
    bool is_compressed;
    uint64_t flags;
    uint64_t type;
    uint32_t sequence;
    uint64_t writer; // This thread wrote the event, and numbered it.
    uint64_t thread; // The event is about this thread.
    uint32_t processor;
    uint8_t activities[2 * NETTRACE_ACTIVITY_SIZE];
    uint64_t stack;
    uint64_t ticks;
    uint64_t size;
};

struct error *nettrace_damaged(const char *how)
{
    return error_create(ERROR_CORRUPT, "the stream of events is damaged, since %s", how);
}

static struct header begin_records(const struct nettrace_reader *reader, struct cursor *block)
{
    uint64_t size = cursor_unsigned(block, sizeof(uint16_t));
    uint64_t flags = cursor_unsigned(block, sizeof(uint16_t));
    cursor_take(block, size - block->offset);
    return (struct header){.is_v6 = reader->version == 6,
                           .is_compressed = flags & BLOCK_IS_COMPRESSED};
}

static void take_activity(struct cursor *block, uint8_t *activity)
{
    const uint8_t *id = cursor_take(block, NETTRACE_ACTIVITY_SIZE);
    if (id)
        memcpy(activity, id, NETTRACE_ACTIVITY_SIZE);
}

static void take_plain_header(struct cursor *block, struct header *header)
{
    cursor_take(block, sizeof(uint32_t)); // This is the record's size.
    uint64_t type = cursor_unsigned(block, sizeof(uint32_t));
    header->flags = type > INT32_MAX ? IS_SORTED : 0;
    header->type = type & INT32_MAX;
    header->sequence = (uint32_t)cursor_unsigned(block, sizeof(uint32_t));
    header->thread = cursor_unsigned(block, sizeof(uint64_t));
    header->writer = cursor_unsigned(block, sizeof(uint64_t));
    header->processor = (uint32_t)cursor_unsigned(block, sizeof(uint32_t));
    header->stack = cursor_unsigned(block, sizeof(uint32_t));
    header->ticks = cursor_unsigned(block, sizeof(uint64_t));
    if (header->is_v6) {
        cursor_take(block, sizeof(uint32_t)); // This is its list of labels.
    } else {
        take_activity(block, header->activities);
        take_activity(block, header->activities + NETTRACE_ACTIVITY_SIZE);
    }
    header->size = cursor_unsigned(block, sizeof(uint32_t));
}

static void take_compressed_header(struct cursor *block, struct header *header)
{
    header->flags = cursor_unsigned(block, 1);
    if (header->flags & HAS_TYPE)
        header->type = cursor_varint(block);
    if (header->flags & HAS_SEQUENCE) {
        header->sequence += (uint32_t)cursor_varint(block);
        header->writer = cursor_varint(block);
        header->processor = (uint32_t)cursor_varint(block);
    }
    header->sequence += header->is_v6 || header->type != 0;
    if (header->flags & HAS_THREAD)
        header->thread = cursor_varint(block);
    if (header->flags & HAS_STACK)
        header->stack = cursor_varint(block);
    header->ticks += cursor_varint(block);
    if (header->flags & HAS_ACTIVITY && header->is_v6)
        cursor_varint(block);
    else if (header->flags & HAS_ACTIVITY)
        take_activity(block, header->activities);
    if (header->flags & HAS_RELATED_ACTIVITY && !header->is_v6)
        take_activity(block, header->activities + NETTRACE_ACTIVITY_SIZE);
    if (header->flags & HAS_SIZE)
        header->size = cursor_varint(block);
}

// The result is false at the end of the block, and at an overrun.
static bool next_record(struct cursor *block, struct header *header, struct bytes *payload)
{
    if (!header->is_compressed && !header->is_v6)
        block->offset = min_u64(align_up(block->offset, sizeof(uint32_t)), block->bytes.size);
    if (!cursor_has_more(block))
        return false;
    if (header->is_compressed)
        take_compressed_header(block, header);
    else
        take_plain_header(block, header);
    *payload = bytes_slice(block->bytes, block->offset, header->size);
    return cursor_take(block, header->size) != NULL;
}

static struct error *keep_bytes(struct bytes *bytes, struct arena *arena)
{
    bytes->data = bytes->size ? ALLOCATED(arena_copy(arena, bytes->data, bytes->size, 1)) : NULL;
    return NULL;
}

struct error *nettrace_read_types(struct nettrace_reader *reader, struct cursor *block)
{
    if (reader->version == 6)
        return nettrace_read_types_v6(reader, block);
    struct header header = begin_records(reader, block);
    for (struct bytes record; next_record(block, &header, &record);)
        TRY(nettrace_add_type_v4(reader, record));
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
        TRY(spend(window, size + NETTRACE_ENTRY_COST));
        struct bytes *stack = ALLOCATED(arena_new(&window->arena, struct bytes, 1));
        *stack = (struct bytes){addresses, align_down(size, sizeof(uint64_t))};
        TRY(keep_bytes(stack, &window->arena));
        TRY(map_put(&window->stacks, first + i, stack));
    }
    return NULL;
}

uint64_t nettrace_ticks_to_ns(const struct nettrace_reader *reader, uint64_t ticks)
{
    uint64_t rate = reader->ticks_per_second;
    return ticks / rate * NS_PER_SECOND + ticks % rate * NS_PER_SECOND / rate;
}

static struct error *add_event(struct nettrace_reader *reader, struct nettrace_event event)
{
    event.order = reader->events_read++;
    reader->latest_ns = max_u64(reader->latest_ns, event.time_ns);
    struct bytes activities = {event.activities, event.activities ? 2 * NETTRACE_ACTIVITY_SIZE : 0};
    TRY(spend(&reader->window, sizeof(event) + event.payload.size + activities.size));
    TRY(keep_bytes(&activities, &reader->window.arena));
    event.activities = activities.data;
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
    struct header header = begin_records(reader, block);
    for (struct bytes payload; next_record(block, &header, &payload);) {
        const struct bytes *stack = map_get(&window->stacks, header.stack);
        struct nettrace_event event = {.time_ns = nettrace_ticks_to_ns(reader, header.ticks),
                                       .type = map_get(&reader->types, header.type),
                                       .thread = header.thread,
                                       .processor = header.processor,
                                       .stack = stack ? *stack : (struct bytes){0},
                                       .payload = payload};
        if (!event.type)
            return nettrace_damaged("an event has no description");
        if (!bytes_are_zeros((struct bytes){header.activities, sizeof(header.activities)}))
            event.activities = header.activities;
        if (header.is_v6) {
            event.described_thread = map_get(&reader->threads, header.thread);
            event.thread = event.described_thread ? event.described_thread->id : 0;
        }
        uint32_t latest = latest_number(&reader->sequences, header.writer);
        TRY(add_loss(reader, event.time_ns, count_between(latest, header.sequence - 1)));
        TRY(keep_number(&reader->sequences, header.writer, header.sequence));
        TRY(add_event(reader, event));
        if (header.flags & IS_SORTED)
            window->settled_ns = max_u64(window->settled_ns, event.time_ns);
    }
    return NULL;
}

static uint64_t take_listed(const struct nettrace_reader *reader, struct cursor *block, size_t size)
{
    return reader->version == 6 ? cursor_varint(block) : cursor_unsigned(block, size);
}

// A sequence point lists threads, each with a number that it has reached. Before version 6 those
// are all that are alive.
struct error *nettrace_read_sequence_point(struct nettrace_reader *reader, struct cursor *block)
{
    AUTO_MAP struct map listed = {0};
    bool is_v6 = reader->version == 6;
    reader->window.is_closed = true;
    uint64_t time_ns = nettrace_ticks_to_ns(reader, cursor_unsigned(block, sizeof(uint64_t)));
    uint64_t flags = is_v6 ? cursor_unsigned(block, sizeof(uint32_t)) : FORGETS_THREADS;
    for (uint64_t left = cursor_unsigned(block, sizeof(uint32_t)); left > 0; left--) {
        uint64_t thread = take_listed(reader, block, sizeof(uint64_t));
        uint32_t reached = (uint32_t)take_listed(reader, block, sizeof(uint32_t));
        if (block->overrun)
            break;
        uint32_t latest = latest_number(&reader->sequences, thread);
        uint32_t lost = count_between(latest, reached);
        TRY(add_loss(reader, time_ns, lost));
        TRY(keep_number(is_v6 ? &reader->sequences : &listed, thread, latest + lost));
    }
    if (flags & FORGETS_TYPES)
        map_deinit(&reader->types);
    if (flags & FORGETS_THREADS) {
        map_deinit(&reader->threads);
        map_deinit(&reader->sequences);
        reader->sequences = listed;
        listed = (struct map){0};
    }
    return NULL;
}

struct error *nettrace_read_ended_threads(struct nettrace_reader *reader, struct cursor *block)
{
    while (cursor_has_more(block)) {
        uint64_t thread = cursor_varint(block);
        uint32_t reached = (uint32_t)cursor_varint(block);
        uint32_t latest = latest_number(&reader->sequences, thread);
        TRY(add_loss(reader, reader->latest_ns, count_between(latest, reached)));
        TRY(keep_number(&reader->sequences, thread, 0));
    }
    return NULL;
}
