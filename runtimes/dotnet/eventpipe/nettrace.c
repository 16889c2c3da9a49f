// A stream is a preamble and then a series of blocks. Before version 6 each is an object, with a
// tag, a type with a name, its contents, and a closing tag.

#include "runtimes/dotnet/eventpipe/nettrace_blocks.h"

#define LITERAL(string) ((struct bytes){(const uint8_t *)(string), sizeof(string) - 1})

#define LARGEST_BLOCK (64 * MIB)
#define FASTEST_CLOCK UINT64_C(10000000000)

enum {
    LONGEST_NAME = 64,
    NEWEST_OBJECT_VERSION = 5,
    TRACE_SIZE = 48,
};

// These are the numbers of version 6.
enum block_kind {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_TYPES,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_ENDED_THREADS,
};

static void empty_window(struct nettrace_window *window)
{
    vector_deinit(&window->events);
    map_deinit(&window->stacks);
    arena_deinit(&window->arena);
    *window = (struct nettrace_window){0};
}

void nettrace_reader_deinit(struct nettrace_reader *reader)
{
    text_deinit(&reader->input);
    vector_deinit(&reader->described);
    map_deinit(&reader->types);
    map_deinit(&reader->threads);
    arena_deinit(&reader->type_arena);
    map_deinit(&reader->sequences);
    empty_window(&reader->window);
}

struct error *nettrace_feed(struct nettrace_reader *reader, struct bytes bytes)
{
    struct text *input = &reader->input;
    if (reader->consumed > 0) {
        memmove(input->data, input->data + reader->consumed, input->length - reader->consumed);
        text_truncate(input, input->length - reader->consumed);
        reader->input_offset += reader->consumed;
        reader->consumed = 0;
    }
    text_append_bytes(input, bytes.data, bytes.size);
    return text_check(input);
}

static struct error *unknown_version(void)
{
    return error_create(ERROR_UNSUPPORTED, "the events are in a newer version of nettrace than 6, "
                                           "the latest that coredig reads; use dotnet-trace");
}

static struct error *read_preamble(struct nettrace_reader *reader, struct cursor *input)
{
    struct bytes magic = {cursor_take(input, strlen(NETTRACE_MAGIC)), strlen(NETTRACE_MAGIC)};
    uint64_t length = cursor_unsigned(input, sizeof(uint32_t));
    size_t size = length ? strlen(NETTRACE_SERIALIZER) : 2 * sizeof(uint32_t);
    struct bytes rest = {cursor_take(input, size), size};
    if (input->overrun)
        return NULL;
    if (!bytes_equal(magic, LITERAL(NETTRACE_MAGIC)) ||
        (length && !bytes_equal(rest, LITERAL(NETTRACE_SERIALIZER))))
        return nettrace_damaged("it does not begin as one");
    reader->version = length ? 4 : 6;
    return length || load_u32(rest.data) == 6 ? NULL : unknown_version();
}

static struct error *read_trace_details(struct nettrace_header *header, struct cursor *block)
{
    AUTO_ARENA struct arena arena = {0};
    for (uint64_t left = cursor_unsigned(block, sizeof(uint32_t)); left && !block->overrun;
         left--) {
        const char *key = ALLOCATED(nettrace_keep_string_v6(block, &arena));
        uint64_t value = strtoull(ALLOCATED(nettrace_keep_string_v6(block, &arena)), NULL, 10);
        if (string_equal(key, "ProcessId"))
            header->pid = value;
        else if (string_equal(key, "HardwareThreadCount"))
            header->processors = value;
        else if (string_equal(key, "ExpectedCPUSamplingRate"))
            header->sampling_period_ns = value;
    }
    return NULL;
}

static struct error *read_trace(struct nettrace_reader *reader, struct cursor *block)
{
    struct nettrace_header *header = &reader->header;
    if (reader->ticks_per_second)
        return nettrace_damaged("it has a second header");
    header->epoch_ns = nettrace_take_calendar_time(block);
    uint64_t ticks = cursor_unsigned(block, sizeof(uint64_t));
    uint64_t rate = cursor_unsigned(block, sizeof(uint64_t));
    if (rate == 0 || rate > FASTEST_CLOCK)
        return nettrace_damaged("its clock has no credible rate");
    if (cursor_unsigned(block, sizeof(uint32_t)) != sizeof(uint64_t))
        return error_create(ERROR_UNSUPPORTED, "the events are not of a 64-bit process, which is "
                                               "all that coredig reads; use dotnet-trace");
    reader->ticks_per_second = rate;
    header->time_ns = nettrace_ticks_to_ns(reader, ticks);
    if (reader->version == 6)
        return read_trace_details(header, block);
    header->pid = cursor_unsigned(block, sizeof(uint32_t));
    header->processors = cursor_unsigned(block, sizeof(uint32_t));
    header->sampling_period_ns = cursor_unsigned(block, sizeof(uint32_t));
    return NULL;
}

static int compare_events(const void *left, const void *right)
{
    const struct nettrace_event *a = left;
    const struct nettrace_event *b = right;
    return a->time_ns != b->time_ns ? compare_u64(a->time_ns, b->time_ns)
                                    : compare_u64(a->order, b->order);
}

static void sort_waiting(struct nettrace_window *window)
{
    if (window->given == window->events.count)
        return;
    window->events.count -= window->given;
    memmove(window->events.items, window->events.items + window->given,
            window->events.count * sizeof(struct nettrace_event));
    window->given = 0;
    vector_sort(&window->events, compare_events);
}

void nettrace_cut_off(struct nettrace_reader *reader)
{
    reader->has_ended = reader->window.is_closed = true;
    sort_waiting(&reader->window);
}

// A block of an unknown kind is passed over. Events that come before the window next settles are
// all later than the ones that were settled, so they may wait unsorted at the end.
static struct error *read_block(struct nettrace_reader *reader, uint64_t kind,
                                struct bytes contents)
{
    static typeof(read_trace) *const readers[] = {
        [BLOCK_TRACE] = read_trace,
        [BLOCK_EVENTS] = nettrace_read_events,
        [BLOCK_TYPES] = nettrace_read_types,
        [BLOCK_SEQUENCE_POINT] = nettrace_read_sequence_point,
        [BLOCK_STACKS] = nettrace_read_stacks,
        [BLOCK_THREADS] = nettrace_read_threads,
        [BLOCK_ENDED_THREADS] = nettrace_read_ended_threads,
    };
    struct cursor block = cursor_at(contents, 0);
    uint64_t settled_ns = reader->window.settled_ns;
    if (!reader->ticks_per_second && kind != BLOCK_TRACE)
        return nettrace_damaged("it has no header");
    if (kind == BLOCK_END)
        nettrace_cut_off(reader);
    else if (kind < ARRAY_SIZE(readers))
        TRY(readers[kind](reader, &block));
    if (reader->window.is_closed || reader->window.settled_ns != settled_ns)
        sort_waiting(&reader->window);
    return block.overrun ? nettrace_damaged("a block is cut off") : NULL;
}

static uint64_t kind_of_object(struct bytes name)
{
    static const char *const names[] = {
        [BLOCK_TRACE] = "Trace",         [BLOCK_EVENTS] = "EventBlock",
        [BLOCK_TYPES] = "MetadataBlock", [BLOCK_SEQUENCE_POINT] = "SPBlock",
        [BLOCK_STACKS] = "StackBlock",
    };
    for (uint64_t kind = BLOCK_TRACE; kind < ARRAY_SIZE(names); kind++) {
        if (bytes_equal(name, (struct bytes){(const uint8_t *)names[kind], strlen(names[kind])}))
            return kind;
    }
    return UINT64_MAX;
}

// An overrun means that not all of the object is there yet, and nothing has been changed.
static struct error *read_object(struct nettrace_reader *reader, struct cursor *input)
{
    uint64_t tag = cursor_unsigned(input, 1);
    if (tag == TAG_NULL)
        return read_block(reader, BLOCK_END, (struct bytes){0});
    cursor_take(input, 2 + sizeof(uint32_t)); // Its type has two tags and a version.
    uint64_t needed_version = cursor_unsigned(input, sizeof(uint32_t));
    uint64_t length = cursor_unsigned(input, sizeof(uint32_t));
    if (!input->overrun && (tag != TAG_BEGIN || length > LONGEST_NAME))
        return nettrace_damaged("an object has no type");
    struct bytes name = {cursor_take(input, length), length};
    if (!cursor_take(input, 1))
        return NULL;
    bool is_trace = kind_of_object(name) == BLOCK_TRACE;
    uint64_t size = is_trace ? TRACE_SIZE : cursor_unsigned(input, sizeof(uint32_t));
    if (needed_version > NEWEST_OBJECT_VERSION)
        return unknown_version();
    if (size > LARGEST_BLOCK)
        return nettrace_damaged("a block is too large");
    cursor_take(input, is_trace ? 0 : -(reader->input_offset + input->offset) % BLOCK_ALIGNMENT);
    struct bytes contents = {cursor_take(input, size), size};
    if (cursor_unsigned(input, 1) != TAG_END)
        return input->overrun ? NULL : nettrace_damaged("an object has no end");
    return read_block(reader, kind_of_object(name), contents);
}

static struct error *read_next(struct nettrace_reader *reader, struct cursor *input)
{
    if (reader->version != 6)
        return reader->version ? read_object(reader, input) : read_preamble(reader, input);
    uint64_t size = cursor_unsigned(input, 3);
    uint64_t kind = cursor_unsigned(input, 1);
    struct bytes contents = {cursor_take(input, size), size};
    return input->overrun ? NULL : read_block(reader, kind, contents);
}

struct error *nettrace_peek(struct nettrace_reader *reader, const struct nettrace_event **event)
{
    struct nettrace_window *window = &reader->window;
    for (*event = NULL;;) {
        if (window->given < window->events.count &&
            (window->is_closed || reader->is_eager ||
             window->events.items[window->given].time_ns <= window->settled_ns)) {
            *event = &window->events.items[window->given];
            return NULL;
        }
        if (window->is_closed)
            empty_window(window);
        if (reader->has_ended)
            return NULL;
        struct cursor input = cursor_at(text_bytes(&reader->input), reader->consumed);
        TRY(read_next(reader, &input));
        if (input.overrun)
            return NULL;
        reader->consumed = input.offset;
    }
}

void nettrace_skip(struct nettrace_reader *reader)
{
    reader->window.given++;
}
