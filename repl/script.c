#include "repl/script.h"

#include <errno.h>
#include <poll.h>

#include "repl/live.h"
#include "repl/pipeline.h"
#include "repl/signals.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    DEEPEST_NESTING = 32
};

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

// Appends one line, and says whether the next one continues it.
static bool append_line(struct text *pending, const char *line, size_t length)
{
    while (length > 0 && strchr(" \t\r\n", line[length - 1]))
        length--;
    bool continued = length > 0 && line[length - 1] == '\\';
    text_append_bytes(pending, line, length - continued);
    text_append_char(pending, continued ? ' ' : '\n');
    return continued || has_open_block(text_string(pending));
}

// A process is not kept paused for a line that has yet to be written.
static ssize_t read_line(struct session *session, FILE *stream, char **line, size_t *capacity)
{
    struct pollfd input = {.fd = fileno(stream), .events = POLLIN};
    if (poll(&input, 1, 0) != 0)
        return getline(line, capacity, stream);
    live_end_brief_pause(session);
    ssize_t length;
    signals_break_reads(true);
    while ((length = getline(line, capacity, stream)) < 0 && ferror(stream) && errno == EINTR &&
           !session->progress.cancelled) {
        live_obey_suspend(session);
        clearerr(stream);
    }
    signals_break_reads(false);
    return length;
}

struct error *script_run_stream(struct session *session, FILE *stream, const char *name)
{
    AUTO_FREE char *line = NULL;
    AUTO_TEXT struct text pending = {0};
    size_t capacity = 0;
    size_t first = 1;
    ssize_t length;
    for (size_t number = 1;
         !session->quitting && (length = read_line(session, stream, &line, &capacity)) >= 0;
         number++) {
        if (strlen(line) != (size_t)length)
            return error_create(ERROR_USAGE,
                                "%s:%zu: this is not UTF-8 text; save the file as UTF-8", name,
                                number);
        size_t skipped =
            number == 1 && starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        if (append_line(&pending, line + skipped, (size_t)length - skipped))
            continue;
        TRY(text_check(&pending));
        TRY(error_wrap(script_run_text(session, text_string(&pending)), "%s:%zu", name, first));
        text_truncate(&pending, 0);
        first = number + 1;
    }
    if (ferror(stream))
        return session->progress.cancelled ? error_interrupted()
                                           : error_os(errno, "cannot read %s", name);
    return error_wrap(script_run_text(session, text_string(&pending)), "%s:%zu", name, first);
}

struct error *script_run_file(struct session *session, const char *path)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_os(errno, "cannot open %s", path);
    struct error *error = script_run_stream(session, stream, path);
    fclose(stream);
    return error;
}
