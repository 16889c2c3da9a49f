#include "repl/pipeline.h"

#include "repl/arguments.h"
#include "repl/dialect.h"
#include "repl/render/renderer.h"
#include "repl/shell.h"

struct pipeline {
    struct session *session;
    struct call *calls;
    size_t count;
    struct output *output;
    struct renderer renderer;
    struct cell *captured;
    uint64_t captured_rows;
};

// The innermost stage that fails is the one to name.
static struct error *blame(struct call *call, struct error *error)
{
    if (error && error->code != ERROR_STOP && !call->session->failed_command)
        call->session->failed_command = call->command->name;
    return error;
}

static struct error *start_call(struct call *call, const struct table *input)
{
    const struct command *command = call->command;
    call->input = input;
    call->started = true;
    if (input && command->run_at) {
        size_t position;
        TRY(call_input_column(call, "address", &position));
    }
    return command->start ? command->start(call) : NULL;
}

// A stage's table is final once it has emitted a row or finished.
static struct error *open_downstream(struct call *call)
{
    if (call->has_emitted)
        return NULL;
    call->has_emitted = true;
    if (call->next)
        return blame(call->next, start_call(call->next, &call->table));
    if (call->input)
        call->table.top = 0;
    renderer_init(&call->pipeline->renderer, call->pipeline->output, &call->table);
    return NULL;
}

static struct error *capture(struct pipeline *pipeline, const struct table *table,
                             const struct cell *cells)
{
    static const char *const telling[] = {"number", "address", "value"};
    if (pipeline->captured_rows++ > 0)
        return error_create(
            ERROR_USAGE,
            "the pipeline gives more than one row; end it with `head 1`, `count` or `sum`");
    int position = table->column_count == 1 ? 0 : -1;
    array_each (name, telling) {
        int found = table_find_column(table, *name);
        if (found >= 0 && (position < 0 || cells[position].kind == CELL_UNKNOWN))
            position = found;
    }
    if (position < 0)
        return error_create(ERROR_USAGE,
                            "the pipeline gives several columns; end it with `select COLUMN`");
    *pipeline->captured = cells[position];
    return cell_keep(pipeline->captured, &pipeline->session->arena);
}

struct error *emit_row(struct call *call, const struct cell *cells)
{
    struct pipeline *pipeline = call->pipeline;
    TRY(progress_check(&call->session->progress));
    TRY(open_downstream(call));
    struct call *next = call->next;
    if (!next && pipeline->captured)
        return capture(pipeline, &call->table, cells);
    if (!next)
        return renderer_row(&pipeline->renderer, cells);
    if (next->command->take)
        return blame(next, next->command->take(next, cells));
    struct cell address = cells[table_find_column(&call->table, "address")];
    return address.kind == CELL_UNKNOWN ? NULL
                                        : blame(next, next->command->run_at(next, address.bits));
}

struct output *call_secondary_output(const struct call *call)
{
    const struct pipeline *pipeline = call->pipeline;
    return pipeline->captured || pipeline->output->format == FORMAT_CSV ? NULL : pipeline->output;
}

bool call_output_is_congested(const struct call *call)
{
    return output_is_congested(call->pipeline->output);
}

static struct error *check_position(const struct call *call, bool is_first)
{
    const struct command *command = call->command;
    if (is_first && command->take)
        return error_create(ERROR_USAGE, "%s takes the rows of another command, as in `%s`",
                            command->name, command->example);
    if (!is_first && !command->take && !command->run_at)
        return error_create(
            ERROR_USAGE,
            "%s takes no rows, so it cannot follow `|`; a shell command is written `| !COMMAND`",
            command->name);
    if (is_first && !command->run && call->words.count == 0)
        return call_misused(call, "%s needs an address", command->name);
    if (!call->program && !command->works_without_target && !command->take)
        return error_create(ERROR_USAGE,
                            "%s needs a target; `open` a core dump or `attach` to a process",
                            command->name);
    return NULL;
}

static struct error *prepare_call(struct call *call, const char *stage, bool is_first)
{
    const char *arguments;
    TRY(dialect_translate(call->session, stage, &call->arena, &call->command, &arguments));
    const struct command *command = call->command;
    call->table = command->table;
    call->table.name = command->name;
    call->state = ALLOCATED(arena_allocate(&call->arena, 1, command->state_size));
    TRY(blame(call, call_parse(call, arguments)));
    return blame(call, check_position(call, is_first));
}

static struct error *run_first(struct call *call)
{
    const struct command *command = call->command;
    TRY(start_call(call, NULL));
    if (command->operand != OPERAND_ADDRESS || !command->run_at || call->words.count == 0)
        return command->run(call);
    uint64_t address;
    TRY(call_address(call, word_expression(&call->words.items[0]), &address));
    return command->run_at(call, address);
}

static struct error *run_calls(struct pipeline *pipeline)
{
    enum pause_need need = PAUSE_NEVER;
    for (struct call *call = pipeline->calls; call; call = call->next) {
        if (!call->command->take && call->command->pause != PAUSE_NEVER &&
            (need == PAUSE_NEVER || call->command->pause > need))
            need = call->command->pause;
    }
    TRY(blame(pipeline->calls, live_prepare(pipeline->session, need)));
    TRY(error_ignore(blame(pipeline->calls, run_first(pipeline->calls)), ERROR_STOP));
    for (struct call *call = pipeline->calls; call; call = call->next) {
        if (call->command->finish)
            TRY(error_ignore(blame(call, call->command->finish(call)), ERROR_STOP));
        TRY(open_downstream(call));
    }
    if (pipeline->captured && pipeline->captured_rows == 0)
        return error_create(ERROR_NOT_FOUND, "the pipeline gives no row, so there is no value");
    return NULL;
}

// Rows that came before a failure are shown too.
static struct error *end_output(struct pipeline *pipeline, bool succeeded)
{
    struct renderer *renderer = &pipeline->renderer;
    if (pipeline->captured || !renderer->table || (!succeeded && renderer->rows == 0))
        return NULL;
    TRY(renderer_end(renderer));
    struct output *output = pipeline->output;
    const struct text *note = &pipeline->calls[pipeline->count - 1].note;
    if (!succeeded || note->length == 0 || output->format != FORMAT_TEXT)
        return NULL;
    AUTO_TEXT struct text line = {0};
    text_append(&line, output->colour ? STYLE_DIM : "");
    text_append_inert(&line, note->data);
    text_append(&line, output->colour ? STYLE_PLAIN "\n" : "\n");
    return output_write(output, &line);
}

static struct error *first_of(struct error *first, struct error *second)
{
    if (!first)
        return second;
    error_destroy(second);
    return first;
}

static struct error *run_into(struct pipeline *pipeline, struct output *output)
{
    pipeline->output = output;
    if (!pipeline->captured)
        output_begin(output, pipeline->session->at_prompt);
    struct error *error = run_calls(pipeline);
    error = first_of(error, error_ignore(end_output(pipeline, !error), ERROR_STOP));
    return first_of(error, output_flush(output));
}

static struct error *run_into_shell(struct pipeline *pipeline, const char *command)
{
    struct session *session = pipeline->session;
    struct shell shell;
    TRY(output_flush(&session->output));
    TRY(shell_start(&shell, command, &session->variables));
    struct output output = {.file = shell.input,
                            .name = "the shell",
                            .format = session->output.format,
                            .may_close = true};
    struct error *error = run_into(pipeline, &output);
    live_end_brief_pause(session);
    return first_of(error, shell_finish(&shell));
}

static struct error *prepare_and_run(struct pipeline *pipeline, const struct statement *statement)
{
    struct session *session = pipeline->session;
    for (size_t i = 0; i < pipeline->count; i++) {
        struct call *call = &pipeline->calls[i];
        *call =
            (struct call){.session = session, .program = session->program, .pipeline = pipeline};
        call->previous = i > 0 ? call - 1 : NULL;
        call->next = i + 1 < pipeline->count ? call + 1 : NULL;
        TRY(prepare_call(call, statement->stages.items[i], i == 0));
    }
    if (statement->shell && pipeline->captured)
        return error_create(ERROR_USAGE, "the output of a shell command cannot be captured");
    return statement->shell ? run_into_shell(pipeline, statement->shell)
                            : run_into(pipeline, &session->output);
}

struct error *pipeline_run(struct session *session, const struct statement *statement,
                           struct cell *captured)
{
    enum {
        MOST_STAGES = 100
    }; // each passes its rows on by a call
    if (statement->stages.count > MOST_STAGES)
        return error_create(ERROR_USAGE, "a pipeline may have at most %d stages", MOST_STAGES);
    AUTO_FREE struct call *calls = ALLOCATED(calloc(statement->stages.count, sizeof(*calls)));
    struct pipeline pipeline = {
        .session = session, .calls = calls, .count = statement->stages.count, .captured = captured};
    struct error *error = prepare_and_run(&pipeline, statement);
    renderer_deinit(&pipeline.renderer);
    for (struct call *call = calls; call < calls + pipeline.count; call++) {
        if (call->started && !error)
            session_report_partial(session, call->command->name, &call->partial);
        if (call->started && call->command->release)
            call->command->release(call);
        vector_deinit(&call->words);
        text_deinit(&call->note);
        arena_deinit(&call->arena);
    }
    return error;
}
