#include "repl/script.h"

#include <errno.h>

#include "repl/pipeline.h"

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

struct error *script_run_stream(struct session *session, FILE *stream, const char *name)
{
    AUTO_FREE char *line = NULL;
    AUTO_TEXT struct text pending = {0};
    size_t capacity = 0;
    size_t first = 1;
    ssize_t length;
    for (size_t number = 1; !session->quitting && (length = getline(&line, &capacity, stream)) >= 0;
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
        return errno == EINTR ? error_interrupted() : error_os(errno, "cannot read %s", name);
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
