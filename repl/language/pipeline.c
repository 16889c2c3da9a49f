#include "repl/language/pipeline.h"

#include "core/events/excerpt.h"
#include "core/target/damage.h"
#include "repl/language/arguments.h"
#include "repl/language/dialect.h"
#include "repl/language/row_stream.h"
#include "repl/render/prose.h"
#include "repl/render/renderer.h"
#include "repl/render/shell.h"

#define BLANKS " \t\r\n"

struct pipeline {
    struct session *session;
    struct call *calls;
    size_t count;
    struct output *output;
    struct renderer renderer;
    const struct row_sink *sink; // The sink, which may be NULL, takes the place of the renderer.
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
    call->program = call->session->program;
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

struct error *call_add_column(struct call *call, struct column column)
{
    struct table *table = &call->table;
    if (table->column_count == MOST_COLUMNS)
        return error_create(ERROR_UNSUPPORTED, "a table may have at most %d columns", MOST_COLUMNS);
    struct column *columns =
        ALLOCATED(arena_new(&call->arena, struct column, table->column_count + 1));
    for (size_t i = 0; i < table->column_count; i++)
        columns[i] = table->columns[i];
    columns[table->column_count++] = column;
    table->columns = columns;
    return NULL;
}

static struct error *pass_on(struct call *call, const struct cell *cells)
{
    struct pipeline *pipeline = call->pipeline;
    TRY(open_downstream(call));
    call->rows++;
    struct call *next = call->next;
    if (!next && pipeline->sink)
        return pipeline->sink->take(pipeline->sink->context, &call->table, cells);
    if (!next)
        return renderer_row(&pipeline->renderer, cells);
    if (next->command->take)
        return blame(next, next->command->take(next, cells));
    struct cell address = cells[table_find_column(&call->table, "address")];
    return address.kind == CELL_UNKNOWN ? NULL
                                        : blame(next, next->command->run_at(next, address.bits));
}

struct error *emit_row(struct call *call, const struct cell *cells)
{
    TRY(progress_check(&call->session->progress));
    if (call->is_unheard)
        return NULL;
    struct error *error = pass_on(call, cells);
    // A script that has stopped reading gets no notes, and waits for the pipeline to end.
    call->is_unheard =
        error && error->code == ERROR_STOP && call->command->concludes && !call->pipeline->sink;
    return call->is_unheard ? error_ignore(error, ERROR_STOP) : error;
}

struct output *call_secondary_output(const struct call *call)
{
    const struct pipeline *pipeline = call->pipeline;
    return pipeline->sink || pipeline->output->format == FORMAT_CSV ? NULL : pipeline->output;
}

bool call_is_read_by_people(const struct call *call)
{
    const struct pipeline *pipeline = call->pipeline;
    return !call->next && !pipeline->sink && pipeline->output->format == FORMAT_TEXT;
}

bool call_output_is_congested(const struct call *call)
{
    return output_is_congested(call->pipeline->output);
}

static struct error *check_input(const struct program *program, const struct command *command)
{
    const struct hooks *runtime = &program->runtime;
    unsigned input = runtime->events.each_event ? READS_RECORDING : READS_HEAP_DUMP;
    if (!runtime->file.format || command->also_reads & input)
        return NULL;
    return error_create(ERROR_UNSUPPORTED, "%s cannot read this file: %s", command->name,
                        runtime->file.lack);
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
    return call->program && !command->works_without_target && !command->take
               ? check_input(call->program, command)
               : NULL;
}

static bool is_listed(const char *const names[MOST_OPTIONS], const char *name)
{
    for (size_t i = 0; i < MOST_OPTIONS && names[i]; i++) {
        if (string_equal(names[i], name))
            return true;
    }
    return false;
}

static struct error *choose_form(struct call *call)
{
    const struct recorded_form *form = call->command->on_recording;
    bool is_recording = program_is_recording(call->program);
    array_each (option, call->command->options) {
        if (!option->name || !call_option(call, option->name) ||
            is_listed(form->shared_options, option->name))
            continue;
        if (is_listed(form->own_options, option->name) != is_recording)
            return error_create(ERROR_USAGE, "%s takes %s --%s %s a recording", call->command->name,
                                is_recording ? "no" : "the option", option->name,
                                is_recording ? "on" : "only on");
    }
    if (!is_recording)
        return NULL;
    struct command *own = ALLOCATED(arena_copy(&call->arena, call->command, 1, sizeof(*own)));
    own->run = form->run;
    own->start = own->finish = NULL;
    own->release = NULL;
    own->also_reads |= READS_RECORDING;
    call->command = own;
    return NULL;
}

static struct error *prepare_call(struct call *call, const struct stage *stage, bool is_first)
{
    const struct command *command = call->command = stage->command;
    call->table = command->table;
    call->table.name = command->name;
    call->state = ALLOCATED(arena_allocate(&call->arena, 1, command->state_size));
    TRY(blame(call, call_parse(call, stage->arguments)));
    if (command->on_recording)
        TRY(blame(call, choose_form(call)));
    TRY(blame(call, check_position(call, is_first)));
    if (stage->caveat)
        session_warn(call->session, "%s", stage->caveat);
    return NULL;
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

// Under Lua, other pipelines may be in the middle of their work.
static struct error *make_way(const struct pipeline *pipeline, const struct statement *statement)
{
    struct session *session = pipeline->session;
    const struct command *first = pipeline->calls->command;
    bool uses_target = !first->works_without_target || first->pause != PAUSE_NEVER ||
                       first->changes_target || first->runs_process || statement->shell;
    if (!uses_target)
        return NULL;
    if (!first->changes_target && !first->begins_at_exec)
        TRY(live_finish_start(session));
    const struct program *program = session->program;
    bool process_may_run =
        program && program->tracer &&
        (first->pause == PAUSE_NEVER || statement->shell || !program->is_at_rest);
    bool disturbs_readers = first->changes_target || process_may_run;
    if ((first->changes_target && session->target_users) ||
        (disturbs_readers && session->target_readers))
        return error_create(ERROR_REFUSED,
                            "%s would change the target, which other commands are still using",
                            first->name);
    return row_streams_make_way(session, disturbs_readers);
}

static enum pause_need strictest_pause(const struct pipeline *pipeline)
{
    enum pause_need need = PAUSE_NEVER;
    for (const struct call *call = pipeline->calls; call; call = call->next) {
        enum pause_need own = call->command->take ? PAUSE_NEVER : call->command->pause;
        if (own != PAUSE_NEVER && (need == PAUSE_NEVER || own > need))
            need = own;
    }
    return need;
}

static struct error *run_calls(struct pipeline *pipeline)
{
    struct call *first = pipeline->calls;
    bool does_without = first->command->works_without_target && first->expression &&
                        call_outlives_process(first, first->expression);
    if (!does_without)
        TRY(blame(first, live_prepare(pipeline->session, strictest_pause(pipeline))));
    TRY(error_ignore(blame(first, run_first(first)), ERROR_STOP));
    // Damage is noted before the later stages finish, so that `save` writes it too.
    if (pipeline->session->program && !first->command->works_without_target)
        target_note_damage(pipeline->session->program->target, &first->partial);
    if (pipeline->session->program && pipeline->session->program->cache_problem) {
        AUTO_ERROR struct error *problem = TAKE(pipeline->session->program->cache_problem);
        session_warn(pipeline->session, "--cache has kept nothing: %s", problem->message);
    }
    for (struct call *call = pipeline->calls; call; call = call->next) {
        if (call->command->finish)
            TRY(error_ignore(blame(call, call->command->finish(call)), ERROR_STOP));
        TRY(open_downstream(call));
    }
    // The first stage knows best why it has no rows.
    struct table *shown = &pipeline->calls[pipeline->count - 1].table;
    if (first->rows == 0 && first->table.if_empty && shown->if_empty)
        shown->if_empty = first->table.if_empty;
    return NULL;
}

static bool is_note_kept(const struct call *call)
{
    return !call->next || (call->next->command->keeps_note && is_note_kept(call->next));
}

static struct error *write_note(const struct call *call, struct output *output)
{
    if (call->note.length == 0 || output->format != FORMAT_TEXT)
        return NULL;
    if (!is_note_kept(call)) {
        if (call->note_warns)
            session_warn(call->session, "%s", call->note.data);
        return NULL;
    }
    AUTO_TEXT struct text line = {0};
    text_append(&line, output->colour ? STYLE_DIM : "");
    text_append_wrapped(&line, call->note.data, 0, 0, output->width);
    text_append(&line, output->colour ? STYLE_PLAIN "\n" : "\n");
    return output_write(output, &line);
}

// Rows that came before a failure are shown too.
static struct error *end_output(struct pipeline *pipeline, bool succeeded)
{
    struct renderer *renderer = &pipeline->renderer;
    if (pipeline->sink || !renderer->table || (!succeeded && renderer->rows == 0))
        return NULL;
    TRY(renderer_end(renderer));
    for (const struct call *call = pipeline->calls; call && succeeded; call = call->next)
        TRY(write_note(call, pipeline->output));
    return NULL;
}

static struct error *first_of(struct error *first, struct error *second)
{
    if (!first)
        return second;
    error_destroy(second);
    return first;
}

static void note_cut_output(struct pipeline *pipeline, const struct output *output)
{
    if (output->was_cut && !pipeline->sink)
        partial_add(&pipeline->calls[pipeline->count - 1].partial, 0, 0,
                    "the output was cut short: " SPOOL_FULL_ADVICE);
}

static struct error *run_into(struct pipeline *pipeline, struct output *output)
{
    struct session *session = pipeline->session;
    pipeline->output = output;
    if (!pipeline->sink) {
        output_begin(output, session->at_prompt);
        output->was_cut = false;
    }
    struct error *error = run_calls(pipeline);
    error = first_of(error, error_ignore(end_output(pipeline, !error), ERROR_STOP));
    error = first_of(error, output_flush(output));
    note_cut_output(pipeline, output);
    if (pipeline->sink)
        return error;
    if (session->readers.is_diverted)
        session->output.channel = session->readers.standard_output;
    session->readers.is_diverted = false;
    bool may_wait = !live_is_traced(session) || live_is_between_uses(session);
    return may_wait ? first_of(error, readers_await_pager(session)) : error;
}

static struct error *run_into_shell(struct pipeline *pipeline, const char *command)
{
    struct session *session = pipeline->session;
    struct shell shell;
    TRY(readers_settle(session));
    TRY(shell_start(&shell, command, &session->variables, &session->readers.owner));
    struct output output = {.channel = shell.input,
                            .name = "the shell",
                            .format = session->output.format,
                            .may_close = true};
    struct error *error = run_into(pipeline, &output);
    return first_of(error, readers_await_shell(session, &shell));
}

static struct error *prepare_and_run(struct pipeline *pipeline, const struct statement *statement,
                                     const stages *translated)
{
    struct session *session = pipeline->session;
    for (size_t i = 0; i < pipeline->count; i++) {
        struct call *call = &pipeline->calls[i];
        *call =
            (struct call){.session = session, .program = session->program, .pipeline = pipeline};
        call->previous = i > 0 ? call - 1 : NULL;
        call->next = i + 1 < pipeline->count ? call + 1 : NULL;
        TRY(prepare_call(call, &translated->items[i], i == 0));
    }
    if (statement->shell && pipeline->sink)
        return error_create(ERROR_USAGE, "the output of a shell command cannot be captured");
    TRY(make_way(pipeline, statement));
    return statement->shell ? run_into_shell(pipeline, statement->shell)
                            : run_into(pipeline, &session->output);
}

struct error *pipeline_run(struct session *session, const struct statement *statement,
                           const struct row_sink *sink)
{
    enum {
        // The limit bounds the stack, since each stage passes its rows on by a call.
        MOST_STAGES = 100,
    };
    if (statement->stages.count > MOST_STAGES)
        return error_create(ERROR_USAGE, "a pipeline may have at most %d stages", MOST_STAGES);
    if (session->nesting > DEEPEST_NESTING)
        return error_create(ERROR_USAGE,
                            "scripts and blocks are nested over %d deep; does one source itself?",
                            DEEPEST_NESTING);
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR stages translated = {0};
    vector_each (stage, &statement->stages)
        TRY(dialect_translate(session, *stage, &arena, &translated));
    if (translated.count == 0)
        return NULL;
    AUTO_FREE struct call *calls = ALLOCATED(calloc(translated.count, sizeof(*calls)));
    struct pipeline pipeline = {
        .session = session, .calls = calls, .count = translated.count, .sink = sink};
    struct error *error = prepare_and_run(&pipeline, statement, &translated);
    const struct call *last = &calls[pipeline.count - 1];
    if (!error && sink && sink->note)
        text_append(sink->note, last->rows == 0 && last->table.if_empty ? last->table.if_empty
                                                                        : text_string(&last->note));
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
    if (!error)
        session_warn_of_unproven_modules(session);
    return error;
}

struct error *pipeline_run_text(struct session *session, const char *source,
                                const struct row_sink *sink)
{
    AUTO_ARENA struct arena arena = {0};
    struct statement statement = {0};
    source += strspn(source, BLANKS);
    struct error *error = next_statement(&source, &arena, &statement);
    source += strspn(source, BLANKS);
    if (!error && *source)
        error =
            error_create(ERROR_USAGE, "only one pipeline can be captured, not `%s` too", source);
    if (!error && statement.stages.count == 0)
        error = error_create(ERROR_USAGE, "there is no command to take rows from");
    if (!error)
        error = pipeline_run(session, &statement, sink);
    vector_deinit(&statement.stages);
    return error;
}
