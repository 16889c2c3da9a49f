// A stream is a preamble and then a series of objects. Each has a tag, a type with a name, its
// contents, and a closing tag.

#include "runtimes/dotnet/eventpipe/nettrace_blocks.h"

#define MAGIC "Nettrace"
#define PREAMBLE MAGIC "\x14\0\0\0!FastSerialization.1"
#define LITERAL(string) ((struct bytes){(const uint8_t *)(string), sizeof(string) - 1})

#define LARGEST_BLOCK (64 * MIB)
#define FASTEST_CLOCK UINT64_C(10000000000)

enum {
    TAG_NULL = 1,
    TAG_BEGIN = 5,
    TAG_END = 6,
    LONGEST_NAME = 64,
    NEWEST_VERSION = 5,
    BLOCK_ALIGNMENT = 4,

    // The object Trace comes first, and has these members among others.
    TRACE_TICKS_PER_SECOND = 24,
    TRACE_POINTER_SIZE = 32,
    TRACE_SIZE = 48,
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
    map_deinit(&reader->types);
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
    return error_create(ERROR_UNSUPPORTED,
                        "the events are not in version 4 or 5 of nettrace for a 64-bit process, "
                        "which is all that coredig reads");
}

static struct error *read_preamble(struct cursor *input)
{
    struct bytes start = {cursor_take(input, LITERAL(PREAMBLE).size), LITERAL(PREAMBLE).size};
    if (!start.data || bytes_equal(start, LITERAL(PREAMBLE)))
        return NULL;
    return bytes_start_with(start, LITERAL(MAGIC)) ? unknown_version()
                                                   : nettrace_damaged("it does not begin as one");
}

static struct error *read_trace(struct nettrace_reader *reader, struct bytes trace)
{
    reader->ticks_per_second = load_u64(trace.data + TRACE_TICKS_PER_SECOND);
    if (reader->ticks_per_second == 0 || reader->ticks_per_second > FASTEST_CLOCK)
        return nettrace_damaged("its clock has no credible rate");
    return load_u32(trace.data + TRACE_POINTER_SIZE) == sizeof(uint64_t) ? NULL : unknown_version();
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

// A block of an unknown kind is passed over. Events that come before the window next settles are
// all later than the ones that were settled, so they may wait unsorted at the end.
static struct error *read_block(struct nettrace_reader *reader, struct bytes name,
                                struct bytes contents)
{
    struct cursor block = cursor_at(contents, 0);
    uint64_t settled_ns = reader->window.settled_ns;
    if (!reader->ticks_per_second)
        return nettrace_damaged("it has no header");
    if (bytes_equal(name, LITERAL("EventBlock")))
        TRY(nettrace_read_events(reader, &block));
    else if (bytes_equal(name, LITERAL("StackBlock")))
        TRY(nettrace_read_stacks(reader, &block));
    else if (bytes_equal(name, LITERAL("MetadataBlock")))
        TRY(nettrace_read_types(reader, &block));
    else if (bytes_equal(name, LITERAL("SPBlock")))
        TRY(nettrace_read_sequence_point(reader, &block));
    if (reader->window.is_closed || reader->window.settled_ns != settled_ns)
        sort_waiting(&reader->window);
    return block.overrun ? nettrace_damaged("a block is cut off") : NULL;
}

// An overrun means that not all of the object is there yet, and nothing has been changed.
static struct error *read_object(struct nettrace_reader *reader, struct cursor *input)
{
    uint64_t tag = cursor_unsigned(input, 1);
    if (tag == TAG_NULL) {
        reader->has_ended = reader->window.is_closed = true;
        sort_waiting(&reader->window);
        return NULL;
    }
    cursor_take(input, 2 + sizeof(uint32_t)); // Its type has two tags and a version.
    uint64_t needed_version = cursor_unsigned(input, sizeof(uint32_t));
    uint64_t length = cursor_unsigned(input, sizeof(uint32_t));
    if (!input->overrun && (tag != TAG_BEGIN || length > LONGEST_NAME))
        return nettrace_damaged("an object has no type");
    struct bytes name = {cursor_take(input, length), length};
    if (!cursor_take(input, 1))
        return NULL;
    bool is_trace = bytes_equal(name, LITERAL("Trace"));
    uint64_t size = is_trace ? TRACE_SIZE : cursor_unsigned(input, sizeof(uint32_t));
    if (needed_version > NEWEST_VERSION)
        return unknown_version();
    if (size > LARGEST_BLOCK)
        return nettrace_damaged("a block is too large");
    cursor_take(input, is_trace ? 0 : -(reader->input_offset + input->offset) % BLOCK_ALIGNMENT);
    struct bytes contents = {cursor_take(input, size), size};
    if (cursor_unsigned(input, 1) != TAG_END)
        return input->overrun ? NULL : nettrace_damaged("an object has no end");
    return is_trace ? read_trace(reader, contents) : read_block(reader, name, contents);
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
        TRY(reader->input_offset + reader->consumed ? read_object(reader, &input)
                                                    : read_preamble(&input));
        if (input.overrun)
            return NULL;
        reader->consumed = input.offset;
    }
}

void nettrace_skip(struct nettrace_reader *reader)
{
    reader->window.given++;
}
