#include "core/stack/trace_text.h"

enum {
    MOST_LINES = 200,
    LONGEST_CYCLE = 64,
    FEWEST_ROUNDS = 4,
};

void trace_deinit(struct trace *trace)
{
    vector_deinit(&trace->frames);
}

struct error *trace_add_frame(void *context, const struct frame *frame)
{
    struct trace *trace = context;
    TRY(vector_push(&trace->frames, *frame));
    vector_last(&trace->frames)->physical = NULL;
    return NULL;
}

static bool are_alike(const struct frame *left, const struct frame *right)
{
    if (!left->function || !right->function)
        return left->address == right->address;
    return left->line == right->line && equal(left->function, right->function);
}

struct cycle {
    size_t length;
    size_t rounds;
};

// The shortest that begins at the frame; without one, a frame that comes once.
static struct cycle find_cycle(const struct trace *trace, size_t first)
{
    const struct frame *frames = trace->frames.items + first;
    size_t count = trace->frames.count - first;
    for (size_t length = 1; length <= LONGEST_CYCLE; length++) {
        size_t end = length;
        while (end < count && are_alike(&frames[end], &frames[end - length]))
            end++;
        if (end / length >= FEWEST_ROUNDS)
            return (struct cycle){length, end / length};
    }
    return (struct cycle){1, 1};
}

static void append_line(const struct frame *frame, struct text *lines)
{
    size_t start = lines->length;
    text_append_frame(lines, frame);
    // A name from the dump must not pass for a frame of its own.
    for (char *at = lines->data + start; lines->data && (at = strchr(at, '\n'));)
        *at = '?';
    text_append_char(lines, '\n');
}

struct error *trace_append(const struct trace *trace, size_t first, struct text *lines)
{
    for (size_t shown = 0; first < trace->frames.count;) {
        if (shown >= MOST_LINES) {
            text_append(lines, "... (`stack` shows the rest)\n");
            break;
        }
        struct cycle cycle = find_cycle(trace, first);
        for (size_t i = 0; i < cycle.length; i++)
            append_line(&trace->frames.items[first + i], lines);
        if (cycle.rounds > 1) {
            if (cycle.length == 1)
                text_append(lines, "... (that frame ");
            else
                text_format(lines, "... (those %zu frames ", cycle.length);
            text_append_grouped(lines, cycle.rounds);
            text_append(lines, " times in all)\n");
        }
        shown += cycle.length;
        first += cycle.length * cycle.rounds;
    }
    return text_check(lines);
}
