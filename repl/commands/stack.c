// Stacks: of one thread, of all, or of all with equal ones merged.

#include <inttypes.h>

#include "core/stack/frames.h"
#include "repl/commands/commands.h"

enum {
    THREADS_IN_HEADING = 12
};

// The threads that have one stack.
struct stack_group {
    const struct thread *first;
    uint64_t count;
    struct text ids;
};

struct stack_listing {
    struct call *call;
    uint64_t limit;
    bool managed_only;
    const struct stack_group *group;
    const char *heading;
    uint64_t position;
    uint64_t shown;
    struct text source;
};

static struct error *emit_frame(void *context, const struct frame *frame)
{
    struct stack_listing *listing = context;
    uint64_t position = listing->position++;
    if (listing->managed_only && !frame->is_managed)
        return NULL;
    struct text *source = &listing->source;
    text_truncate(source, 0);
    if (frame->file)
        text_format(source, "%s:%u", path_basename(frame->file), frame->line);
    text_append(source, !frame->is_inlined ? "" : frame->file ? " (inlined)" : "(inlined)");

    const struct stack_group *group = listing->group;
    TRY(emit(listing->call, cell_unsigned(group->first->id), cell_unsigned(position),
             cell_address(frame->address), cell_text(frame->function), cell_text(frame->module),
             cell_text(frame->file), cell_if(frame->file, cell_unsigned(frame->line)),
             cell_if(frame->function && !frame->is_inlined, cell_unsigned(frame->offset)),
             cell_address(frame->stack_pointer), cell_bool(frame->is_inlined),
             cell_bool(frame->is_managed), cell_count(group->count), cell_text(group->ids.data),
             cell_text(text_string(source)), cell_text(listing->heading)));
    return ++listing->shown == listing->limit ? error_stop() : NULL;
}

static void append_heading(const struct stack_group *group, struct text *heading)
{
    if (group->count == 1) {
        text_format(heading, "thread %" PRIu64, group->first->id);
        return;
    }
    const char *ids = text_string(&group->ids);
    const char *end = ids;
    for (unsigned i = 0; i < THREADS_IN_HEADING && *end; i++)
        end += 1 + strcspn(end + 1, " ");
    text_format(heading, "%" PRIu64 " threads: %.*s%s", group->count, (int)(end - ids), ids,
                *end ? " ..." : "");
}

static struct error *emit_stack(struct call *call, const struct stack_group *group)
{
    AUTO_TEXT struct text heading = {0};
    append_heading(group, &heading);
    struct stack_listing listing = {
        .call = call,
        .limit = UINT64_MAX,
        .managed_only = call_option(call, "managed"),
        .group = group,
        .heading = heading.data,
    };
    TRY(call_word_number(call, 0, &listing.limit));
    if (listing.limit == 0)
        return NULL;
    struct error *error =
        stack_each_frame(call->program, group->first, emit_frame, &listing, &call->partial);
    text_deinit(&listing.source);
    return listing.shown == listing.limit ? error_ignore(error, ERROR_STOP) : error;
}

static struct error *append_address(void *context, const struct physical_frame *frame)
{
    text_append_hex(context, frame->address);
    return NULL;
}

static int compare_groups(const void *left, const void *right)
{
    const struct stack_group *a = *(struct stack_group *const *)left;
    const struct stack_group *b = *(struct stack_group *const *)right;
    return a->count != b->count ? compare_u64(b->count, a->count)
                                : compare_u64(a->first->id, b->first->id);
}

typedef VECTOR(struct stack_group *) stack_groups;

static struct error *group_threads(struct call *call, stack_groups *groups)
{
    AUTO_MAP struct map by_addresses = {0};
    AUTO_TEXT struct text addresses = {0};
    vector_each (thread, &call->program->target->threads) {
        struct partial reported_when_shown = {0};
        text_truncate(&addresses, 0);
        TRY(unwind(call->program, thread, append_address, &addresses, &reported_when_shown));
        struct stack_group *group = map_get_name(&by_addresses, text_string(&addresses));
        if (!group) {
            group = ALLOCATED(arena_new(&call->arena, struct stack_group, 1));
            group->first = thread;
            TRY(map_put_name(&by_addresses, ALLOCATED(text_keep(&addresses, &call->arena)), group));
            TRY(vector_push(groups, group));
        }
        text_format(&group->ids, "%s%" PRIu64, group->count++ ? " " : "", thread->id);
    }
    vector_sort(groups, compare_groups);
    return NULL;
}

static struct error *emit_groups(struct call *call)
{
    AUTO_VECTOR stack_groups groups = {0};
    struct error *error = group_threads(call, &groups);
    vector_each (group, &groups) {
        if (!error)
            error = emit_stack(call, *group);
        text_deinit(&(*group)->ids);
    }
    return error;
}

static struct error *run_stack(struct call *call)
{
    if (call_option(call, "group"))
        return emit_groups(call);
    const struct thread *selected;
    TRY(call_named_thread(call, call_option(call, "thread"), &selected));
    vector_each (thread, &call->program->target->threads) {
        if (thread == selected || call_option(call, "all"))
            TRY(emit_stack(call, &(struct stack_group){.first = thread, .count = 1}));
    }
    return NULL;
}

const struct command command_stack = {
    .name = "stack",
    .operands = "[N]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .options =
        {
            {"all", NULL, "every thread", OPERAND_NONE},
            {"group", NULL, "every thread, with equal stacks merged and the commonest first",
             OPERAND_NONE},
            {"managed", NULL, "managed frames only", OPERAND_NONE},
            {"thread", "N", "this thread instead of the selected one", OPERAND_WORD},
        },
    .summary = "Native, managed and inlined frames, innermost first; at most N a thread",
    .example = "stack --group",
    .table = {COLUMNS({"thread", CELL_UNSIGNED, COLUMN_HIDDEN}, {"frame", CELL_UNSIGNED, 0},
                      {"address", CELL_ADDRESS, 0}, {"function", CELL_TEXT, COLUMN_SHRINKS},
                      {"module", CELL_TEXT, COLUMN_OPTIONAL}, {"file", CELL_TEXT, COLUMN_HIDDEN},
                      {"line", CELL_UNSIGNED, COLUMN_HIDDEN},
                      {"offset", CELL_UNSIGNED, COLUMN_HIDDEN | COLUMN_HEX},
                      {"stack_pointer", CELL_ADDRESS, COLUMN_HIDDEN},
                      {"inlined", CELL_BOOL, COLUMN_HIDDEN}, {"managed", CELL_BOOL, COLUMN_HIDDEN},
                      {"count", CELL_COUNT, COLUMN_HIDDEN}, {"threads", CELL_TEXT, COLUMN_HIDDEN},
                      {"source", CELL_TEXT, COLUMN_FOR_PEOPLE | COLUMN_OPTIONAL | COLUMN_SHRINKS},
                      {"heading", CELL_TEXT, COLUMN_FOR_PEOPLE | COLUMN_HEADING})},
    .run = run_stack,
};
