#include "core/stack/trace_text.h"

enum {
    MOST_LINES = 200,
    LONGEST_CYCLE = 64,
    FEWEST_ROUNDS = 4,
    FEWEST_UNNAMED = 3,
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
    return left->line == right->line && string_equal(left->function, right->function);
}

// If several cycles repeat, the shortest is folded.
struct fold trace_find_fold(const struct trace *trace, size_t first)
{
    const struct frame *frames = trace->frames.items + first;
    size_t count = trace->frames.count - first;
    for (size_t length = 1; length <= LONGEST_CYCLE; length++) {
        size_t end = length;
        while (end < count && are_alike(&frames[end], &frames[end - length]))
            end++;
        if (end / length >= FEWEST_ROUNDS)
            return (struct fold){length, end - end % length, true};
    }
    size_t end = 0;
    while (end < count && !frames[end].function && frames[end].module_start &&
           frames[end].module_start == frames->module_start)
        end++;
    return (struct fold){1, end >= FEWEST_UNNAMED ? end : 1, false};
}

void trace_append_fold(const struct trace *trace, size_t first, struct fold fold, struct text *text)
{
    if (!fold.is_recursion) {
        text_append(text, "... (");
        text_append_grouped(text, fold.length - fold.shown);
        text_format(text, " more frames in %s)", trace->frames.items[first].module);
        return;
    }
    if (fold.shown == 1)
        text_append(text, "... (that frame ");
    else
        text_format(text, "... (those %zu frames ", fold.shown);
    text_append_grouped(text, fold.length / fold.shown);
    text_append(text, " times in all)");
}

struct error *trace_append(const struct trace *trace, size_t first, struct text *lines)
{
    for (size_t shown = 0; first < trace->frames.count;) {
        if (shown >= MOST_LINES) {
            text_append(lines, "... (`stack` shows the rest)\n");
            break;
        }
        struct fold fold = trace_find_fold(trace, first);
        for (size_t i = 0; i < fold.shown + (fold.length > fold.shown); i++) {
            size_t start = lines->length;
            if (i < fold.shown)
                text_append_frame(lines, &trace->frames.items[first + i]);
            else
                trace_append_fold(trace, first, fold, lines);
            text_end_line(lines, start);
        }
        shown += fold.shown;
        first += fold.length;
    }
    return text_check(lines);
}
