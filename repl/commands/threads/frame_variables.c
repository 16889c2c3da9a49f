#include "repl/commands/threads/frame_variables.h"

#include "core/expr/display.h"
#include "core/stack/selection.h"
#include "repl/language/arguments.h"

struct variable_lines {
    struct call *call;
    struct text *lines;
};

static struct error *append_variable(void *context, const struct local *local)
{
    const struct variable_lines *listing = context;
    AUTO_TEXT struct text buffer = {0};
    struct display display = {0};
    if (!call_option(listing->call, local->is_argument ? "arguments" : "locals"))
        return NULL;
    bool is_gone = local->value.storage == VALUE_UNKNOWN && !local->problem;
    bool is_shown = !error_consume(display_value(listing->call->program, local->value,
                                                 DISPLAY_BRIEF, &buffer, &display)) &&
                    display.value.kind == CELL_TEXT;
    size_t start = listing->lines->length;
    text_format(listing->lines, "%s %s = %s", local->is_argument ? "argument" : "local",
                local->name,
                is_shown  ? display.for_people.text
                : is_gone ? "optimised out"
                          : "unknown");
    text_end_line(listing->lines, start);
    return NULL;
}

struct error *call_append_variables(struct call *call, const struct any_thread *thread,
                                    uint64_t position, struct text *lines)
{
    if (!call_option(call, "arguments") && !call_option(call, "locals"))
        return NULL;
    if (!thread->platform ||
        (thread->partner && !thread->is_virtual && call_option(call, "virtual"))) {
        text_append(lines, "(no variables are read here)\n");
        return NULL;
    }
    struct selected_frame frame;
    TRY(stack_select_frame(call->program, thread->platform, position, &frame));
    struct error *error = selected_each_local(call->program, &frame, append_variable,
                                              &(struct variable_lines){call, lines});
    if (error && frame.frame.is_managed)
        text_append(lines, "(no variables are recorded)\n");
    return error_keep_fatal(error);
}
