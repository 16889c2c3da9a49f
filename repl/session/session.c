#include "repl/session/session.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>

#include "core/expr/display.h"
#include "core/expr/expr.h"
#include "core/formats/packed/file_kind.h"
#include "core/lifecycle/lifecycle.h"
#include "core/trace/ptrace/tracer.h"
#include "repl/render/prose.h"
#include "repl/render/renderer.h"

#define ERROR_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(command, CELL_TEXT, 0)                                                                  \
    PUBLIC(code, CELL_TEXT, 0)                                                                     \
    SECRET(message, CELL_TEXT, 0)                                                                  \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    SECRET(traceback, CELL_LINES, 0)
DEFINE_ROW(error_row, ERROR_COLUMNS);

static const struct table error_table = {
    .name = "error",
    COLUMNS(ERROR_COLUMNS),
};

enum exit_status session_end(struct session *session, enum exit_status status)
{
    session->scripts.engine->destroy(TAKE(session->scripts.interpreter));
    session_replace_program(session, NULL);
    struct error *error = readers_await(session, true);
    if (error && (status == EXIT_WELL || status == EXIT_PARTIAL)) {
        status = session_report_error(session, TAKE(error));
        error = readers_await(session, true);
    }
    error_destroy(error);
    readers_deinit(&session->readers);
    vector_deinit(&session->scripts.commands);
    vector_deinit(&session->scripts.rules);
    text_deinit(&session->scripts.traceback);
    map_deinit(&session->variables);
    arena_deinit(&session->arena);
    return status;
}

void session_replace_program(struct session *session, struct program *program)
{
    // While the session still has the program, a signal waits for the process to be let go.
    if (session->program && session->program->tracer)
        tracer_release(session->program->tracer);
    if (session->control.sampler)
        session_warn(session, "the running profile is dropped; `profile stop` shows one, and with "
                              "`profile start --detach` it goes on after coredig exits");
    process_control_reset(&session->control);
    session->moments_passed = session_moment(session) + 1;
    program_destroy(TAKE(session->program));
    session->program = program;
    session->focus = (struct focus){0};
    session->has_warned = (struct warnings_given){0};
    session_warn_of_version(session);
}

void session_warn_of_version(struct session *session)
{
    struct runtime_description runtime = {0};
    if (session->program && !session->program->runtime_problem && !session->has_warned.of_version)
        program_describe(session->program, &runtime);
    session->has_warned.of_version |= runtime.is_unknown_version;
    if (runtime.is_unknown_version)
        session_warn(session,
                     "coredig does not know %s %s, but a sample of its heap passed every check; "
                     "`verify` checks all of it",
                     runtime.title, runtime.version);
}

void session_warn_of_unproven_modules(struct session *session)
{
    struct runtime_description runtime = {0};
    if (session->program && !session->program->runtime_problem)
        program_describe(session->program, &runtime);
    if (runtime.has_unproven_module && !session->has_warned.of_modules)
        session_warn(
            session,
            "this dump cannot prove that the assemblies are the build that ran, and a rebuild "
            "could give wrong names and lines; `modules | where proven == false` lists them");
    if (runtime.refused_debug_file && !session->has_warned.of_debug_file)
        session_warn(session, "some frames have no source lines: %s",
                     runtime.refused_debug_file->message);
    session->has_warned.of_modules |= runtime.has_unproven_module;
    session->has_warned.of_debug_file |= runtime.refused_debug_file != NULL;
}

struct error *session_open_core(struct session *session, const char *first, const char *second)
{
    bool swapped = second && file_is_executable(first);
    const char *executable = swapped ? first : second;
    struct program_options options = session->options;
    options.paths.executable =
        executable ? ALLOCATED(arena_string(&session->arena, executable)) : NULL;
    struct program *program;
    TRY(program_open_dump(swapped ? second : first, &options, &program));
    session_replace_program(session, program);
    return NULL;
}

const struct thread *session_thread(const struct session *session)
{
    if (!session->program || session->program->target->threads.count == 0)
        return NULL;
    const struct thread *selected =
        target_find_thread(session->program->target, session->focus.thread);
    return selected ? selected : &session->program->target->threads.items[0];
}

static struct error *set_variable(struct session *session, const char *name,
                                  struct session_variable variable)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (length == 0 || name[length] || isdigit((unsigned char)name[0]))
        return error_create(ERROR_USAGE, "`%s` cannot name a variable; use letters, digits and _",
                            name);
    struct arena *arena = &session->arena;
    variable.text = ALLOCATED(arena_string(arena, variable.text));
    TRY(cell_keep(&variable.cell, arena));
    struct session_variable *kept = ALLOCATED(arena_copy(arena, &variable, 1, sizeof(variable)));
    return map_put_name(&session->variables, ALLOCATED(arena_string(arena, name)), kept);
}

struct error *session_set(struct session *session, const char *name, struct cell cell)
{
    AUTO_TEXT struct text text = {0};
    text_append_cell(&text, cell);
    TRY(text_check(&text));
    return set_variable(session, name, (struct session_variable){text_string(&text), cell});
}

struct error *session_define(struct session *session, const char *definition)
{
    const char *sign = strchr(definition, '=');
    if (!sign)
        return error_create(ERROR_USAGE, "-D needs NAME=VALUE, not `%s`", definition);
    AUTO_FREE char *name = ALLOCATED(strndup(definition, (size_t)(sign - definition)));
    struct session_variable variable = {sign + 1, cell_text(sign + 1)};
    bool negative = variable.text[0] == '-';
    struct value number;
    if (!error_consume(expr_parse_number(variable.text + negative, &number))) {
        if (negative)
            number = number.type->kind == TYPE_FLOAT ? value_of_real(number.type, -number.real)
                                                     : value_of_bits(&type_long, -number.bits);
        TRY(value_to_cell(NULL, number, &session->arena, &variable.cell));
    }
    return set_variable(session, name, variable);
}

static void write_message(struct session *session, const char *style, const char *label,
                          const char *message)
{
    AUTO_TEXT struct text line = {0};
    bool colour = session->colour_messages;
    text_format(&line, "%s%s:%s ", colour ? style : "", label, colour ? STYLE_PLAIN : "");
    text_append_wrapped(&line, message, strlen(label) + strlen(": "), strlen("  "),
                        terminal_width(STDERR_FILENO));
    text_append_char(&line, '\n');
    readers_write_message(session, &line);
}

void session_warn(struct session *session, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    write_message(session, STYLE_YELLOW, "warning", message);
}

void session_report_partial(struct session *session, const char *command,
                            const struct partial *partial)
{
    if (!is_partial(partial))
        return;
    session->any_partial = true;
    session->latest_partial = *partial;
    error_destroy(render_partial(&session->output, command, partial));

    AUTO_TEXT struct text message = {0};
    text_append(&message, partial->cause);
    if (partial->bytes_skipped)
        text_format(&message, "; skipped %" PRIu64 " bytes", partial->bytes_skipped);
    if (partial->bytes_skipped && partial->address)
        text_format(&message, ", the first at 0x%" PRIx64, partial->address);
    if (partial->places > 1)
        text_format(&message, " (%" PRIu64 " places in all)", partial->places);
    write_message(session, STYLE_YELLOW, "partial result", text_string(&message));
}

// This leaves the session's traceback empty.
static void write_traceback(struct session *session)
{
    struct text *traceback = &session->scripts.traceback;
    char *rest = traceback->length ? traceback->data : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        AUTO_TEXT struct text inert = {0};
        text_append(&inert, *line == '\t' ? "    " : "");
        text_append_inert(&inert, line + (*line == '\t'));
        text_append_char(&inert, '\n');
        readers_write_message(session, &inert);
    }
    text_truncate(traceback, 0);
}

enum exit_status session_report_error(struct session *session, struct error *error)
{
    AUTO_ERROR struct error *owned = error;
    struct error_row row = {.command = cell_text(TAKE(session->failed_command)),
                            .code = cell_text(error_code_name(owned->code)),
                            .message = cell_text(owned->message),
                            .address =
                                cell_if(owned->code == ERROR_FAULT, cell_address(owned->address)),
                            .traceback = cell_if(session->scripts.traceback.length,
                                                 cell_lines(session->scripts.traceback.data))};
    if (session->output.format == FORMAT_JSON)
        error_destroy(render_single(&session->output, &error_table, row.cells));
    write_message(session, STYLE_RED, "error", owned->message);
    write_traceback(session);
    if (owned->code == ERROR_INTERRUPTED)
        return EXIT_INTERRUPTED;
    return owned->code == ERROR_ASSERTION ? EXIT_ASSERTION_FALSE : EXIT_COMMAND_FAILED;
}
