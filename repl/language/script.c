#include "repl/language/script.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>

#include "core/files/text_file.h"
#include "repl/language/pipeline.h"
#include "repl/session/embedded.h"
#include "repl/session/live.h"
#include "repl/session/signals.h"

#define LARGEST_SCRIPT (16 * MIB)
#define LONGEST_LINE MIB

static struct error *run_statement(struct session *session, const char **source)
{
    AUTO_ARENA struct arena arena = {0};
    struct statement statement = {0};
    struct error *error = next_statement(source, &arena, &statement);
    if (!error && statement.stages.count > 0) {
        bool alone = statement.stages.count == 1 && !statement.shell;
        const char *block = alone ? inside_brackets(statement.stages.items[0], '{', &arena) : NULL;
        error = block ? script_run_text(session, block) : pipeline_run(session, &statement, NULL);
    }
    vector_deinit(&statement.stages);
    return error;
}

struct error *script_run_text(struct session *session, const char *source)
{
    if (session->nesting >= DEEPEST_NESTING)
        return error_create(
            ERROR_USAGE,
            "command files and blocks are nested over %d deep; does one source itself?",
            DEEPEST_NESTING);
    session->nesting++;
    struct error *error = NULL;
    while (*source && !error && !session->quitting) {
        live_obey_suspend(session);
        error = progress_check(&session->progress);
        if (!error)
            error = run_statement(session, &source);
    }
    session->nesting--;
    return error;
}

// This appends one line, and says whether it ends in a backslash, so that the next one continues
// it.
static bool append_line(struct text *pending, const char *line, size_t length)
{
    while (length > 0 && strchr(" \t\r\n", line[length - 1]))
        length--;
    bool is_comment = line[strspn(line, " \t")] == '#';
    bool continued = length > 0 && line[length - 1] == '\\' && !is_comment;
    text_append_bytes(pending, line, length - continued);
    text_append_char(pending, continued ? ' ' : '\n');
    return continued;
}

static int read_byte(struct session *session, FILE *stream)
{
    int next;
    while ((next = getc(stream)) == EOF && ferror(stream) && errno == EINTR &&
           !session->progress.cancelled) {
        live_obey_suspend(session);
        clearerr(stream);
    }
    return next;
}

// This appends up to and with the byte `end`, which is EOF for all that is left. A process is not
// kept paused for a line that has yet to be written.
static struct error *read_until(struct session *session, FILE *stream, int end, struct text *text)
{
    struct pollfd input = {.fd = fileno(stream), .events = POLLIN};
    bool waits = poll(&input, 1, 0) == 0 && input.fd >= 0;
    size_t line_start = 0;
    bool is_too_long = false;
    if (waits && !session->scripts.streams && !session->target_readers)
        live_end_brief_pause(session);
    if (waits)
        signals_break_reads(true);
    while (!is_too_long && text->length <= LARGEST_SCRIPT) {
        int next = read_byte(session, stream);
        if (next != EOF)
            text_append_char(text, (char)next);
        if (next == EOF || next == end || text->exhausted)
            break;
        // A file whose lines end in CR alone is read in one piece.
        line_start = next == '\r' ? text->length : line_start;
        is_too_long = end != EOF && text->length - line_start > LONGEST_LINE;
    }
    if (waits)
        signals_break_reads(false);
    if (ferror(stream))
        return session->progress.cancelled ? error_interrupted()
                                           : error_os(errno, "cannot read it");
    if (is_too_long || text->length > LARGEST_SCRIPT)
        return error_create(ERROR_USAGE,
                            "a %s may have at most %u MiB; is this a file of commands?",
                            is_too_long ? "line" : "script",
                            (unsigned)((is_too_long ? LONGEST_LINE : LARGEST_SCRIPT) / MIB));
    return text_check(text);
}

struct reader {
    struct session *session;
    const char *name;
    struct text pending; // These lines make one statement.
    size_t first;        // This is the number of the first of those lines.
    size_t number;
    size_t scanned; // The depth accounts for this much of `pending`.
    size_t depth;
};

// Each line is scanned once, or a block that never closes would take quadratic time to refuse.
static bool is_inside_block(struct reader *reader)
{
    reader->depth =
        block_depth_after(text_string(&reader->pending) + reader->scanned, reader->depth);
    reader->scanned = reader->depth > 0 ? reader->pending.length : 0;
    return reader->depth > 0;
}

static struct error *run_pending(struct reader *reader)
{
    TRY(text_check(&reader->pending));
    TRY(error_wrap(script_run_text(reader->session, text_string(&reader->pending)), "%s:%zu",
                   reader->name, reader->first));
    text_truncate(&reader->pending, 0);
    reader->first = reader->number + 1;
    return NULL;
}

static struct error *not_text(const char *name, size_t line)
{
    return error_create(ERROR_USAGE, "%s:%zu: this is not text; give a file of commands", name,
                        line);
}

static struct error *take_lines(struct reader *reader, struct bytes bytes)
{
    AUTO_TEXT struct text lines = {0};
    TRY(text_file_decode(bytes, &lines));
    for (size_t at = 0, length; at < lines.length && !reader->session->quitting; at += length + 1) {
        const char *line = lines.data + at;
        length = strcspn(line, "\n");
        reader->number++;
        if (!line[length] && at + length < lines.length)
            return not_text(reader->name, reader->number);
        if (!append_line(&reader->pending, line, length) && !is_inside_block(reader))
            TRY(run_pending(reader));
        if (reader->pending.length > LONGEST_LINE)
            return error_create(ERROR_USAGE, "%s:%zu: a statement may have at most 1 MiB",
                                reader->name, reader->first);
    }
    return NULL;
}

static struct error *read_commands(struct reader *reader, FILE *stream)
{
    struct session *session = reader->session;
    AUTO_TEXT struct text lines = {0};
    while (!session->quitting && !feof(stream)) {
        text_truncate(&lines, 0);
        TRY(error_wrap(read_until(session, stream, '\n', &lines), "%s:%zu", reader->name,
                       reader->number + 1));
        if (reader->number == 0 && text_file_is_utf16(text_bytes(&lines)))
            TRY(error_wrap(read_until(session, stream, EOF, &lines), "%s", reader->name));
        else if (memchr(text_string(&lines), '\0', lines.length))
            return not_text(reader->name, reader->number + 1);
        TRY(take_lines(reader, text_bytes(&lines)));
    }
    return run_pending(reader);
}

struct error *script_run_stream(struct session *session, FILE *stream, const char *name)
{
    struct reader reader = {.session = session, .name = name, .first = 1};
    struct error *error = read_commands(&reader, stream);
    text_deinit(&reader.pending);
    return error;
}

struct error *script_run_argument(struct session *session, const char *argument)
{
    AUTO_TEXT struct text source = {0};
    TRY(text_file_decode((struct bytes){(const uint8_t *)argument, strlen(argument)}, &source));
    return script_run_text(session, text_string(&source));
}

static struct error *run_lua_stream(struct call *call, FILE *stream, const char *name)
{
    AUTO_TEXT struct text contents = {0};
    AUTO_TEXT struct text source = {0};
    TRY(error_wrap(read_until(call->session, stream, EOF, &contents), "%s", name));
    TRY(text_file_decode(text_bytes(&contents), &source));
    return call->session->scripts.engine->run(call, name, text_bytes(&source));
}

struct error *script_run_file(struct call *call, const char *path)
{
    const struct embedded_source *inspection = embedded_inspection(path);
    if (inspection)
        return call->session->scripts.engine->run(call, path, embedded_bytes(inspection));
    // A gate that a failed copy has left empty must not pass.
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        return error_create(ERROR_USAGE,
                            "%s is empty; if it is meant to do nothing, put a comment in it", path);
    FILE *stream = fopen(path, "re");
    if (!stream && errno == ENOENT && !strpbrk(path, "./"))
        return error_create(ERROR_NOT_FOUND,
                            "cannot open %s: it is neither a file nor one of the shipped "
                            "inspections, which `help` lists",
                            path);
    if (!stream)
        return error_os(errno, "cannot open %s", path);
    const char *extension = strrchr(path, '.');
    struct error *error = extension && string_equal_ignoring_case(extension, ".lua")
                              ? run_lua_stream(call, stream, path)
                              : script_run_stream(call->session, stream, path);
    fclose(stream);
    return error;
}

struct error *script_source(struct session *session, const char *path)
{
    AUTO_TEXT struct text command = {0};
    text_append(&command, "source \"");
    for (const char *at = path; *at; at++)
        text_format(&command, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    text_append_char(&command, '"');
    TRY(text_check(&command));
    return script_run_text(session, command.data);
}
