#include "repl/language/row_stream.h"

#include "core/base/fiber.h"
#include "repl/language/pipeline.h"

enum {
    BATCH = 512,
    MOST_WAITING = 64
};

struct row_stream {
    struct session *session;
    uint64_t number;
    const char *source;
    struct row_stream *next; // This links the session's list of the streams that have not ended.
    struct fiber *fiber;     // The fiber is NULL once the pipeline has ended.

    bool is_waiting;
    bool follows_process;
    bool runs_to_end;
    bool is_stopped;
    bool is_released;
    bool has_returned;
    struct error *error; // The error is given after the rows.

    const char *only; // This is the one column that is wanted, or NULL for all.
    size_t first_column;
    struct table table;
    struct arena names;
    VECTOR(struct cell) cells;
    struct arena texts;
    size_t rows;
    size_t taken;
};

static struct error *keep_table(struct row_stream *stream, const struct table *table)
{
    int first = stream->only ? table_find_column(table, stream->only) : 0;
    size_t count = stream->only ? 1 : table->column_count;
    if (first < 0)
        return error_create(ERROR_USAGE, "the rows of %s have no %s", table->name, stream->only);
    stream->first_column = (size_t)first;
    struct column *columns =
        ALLOCATED(arena_copy(&stream->names, table->columns + first, count, sizeof(*columns)));
    for (size_t i = 0; i < count; i++)
        columns[i].name = ALLOCATED(arena_string(&stream->names, columns[i].name));
    stream->table = (struct table){.columns = columns, .column_count = count};
    return NULL;
}

static struct error *take_row(void *context, const struct table *table, const struct cell *cells)
{
    struct row_stream *stream = context;
    if (stream->is_stopped)
        return error_stop();
    if (!stream->table.columns)
        TRY(keep_table(stream, table));
    size_t count = stream->table.column_count;
    TRY(vector_reserve(&stream->cells, (stream->rows + 1) * count + 1));
    struct cell *row = stream->cells.items + stream->rows * count;
    for (size_t i = 0; i < count; i++) {
        row[i] = cells[stream->first_column + i];
        TRY(cell_keep(&row[i], &stream->texts));
    }
    stream->rows++;
    stream->follows_process = table->streams;
    if (!stream->runs_to_end && (table->streams || stream->rows >= BATCH))
        fiber_yield(stream->fiber);
    return stream->is_stopped ? error_stop() : NULL;
}

static void produce(void *context)
{
    struct row_stream *stream = context;
    stream->error = pipeline_run_text(stream->session, stream->source,
                                      &(struct row_sink){take_row, stream, NULL});
    stream->has_returned = true;
}

static void destroy(struct row_stream *stream)
{
    error_destroy(stream->error);
    vector_deinit(&stream->cells);
    arena_deinit(&stream->texts);
    arena_deinit(&stream->names);
    free(stream);
}

static void advance(struct row_stream *stream)
{
    stream->is_waiting = false;
    fiber_resume(stream->fiber);
    stream->is_waiting = !stream->has_returned;
    if (stream->is_waiting)
        return;
    fiber_destroy(TAKE(stream->fiber));
    struct row_stream **link = &stream->session->scripts.streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
}

static struct error *begin(struct row_stream *stream, const char *source)
{
    struct session *session = stream->session;
    unsigned open = 0;
    for (const struct row_stream *other = session->scripts.streams; other; other = other->next)
        open++;
    if (open >= MOST_WAITING)
        return error_create(ERROR_USAGE,
                            "%d loops over rows are unfinished; use dig.row for one row",
                            MOST_WAITING);
    stream->source = ALLOCATED(arena_string(&stream->names, source));
    TRY(fiber_create(produce, stream, &stream->fiber));
    stream->next = session->scripts.streams;
    session->scripts.streams = stream;
    advance(stream);
    return stream->rows == 0 ? TAKE(stream->error) : NULL;
}

struct error *row_stream_open(struct session *session, const char *source, const char *column,
                              struct row_stream **result)
{
    struct row_stream *stream = ALLOCATED(calloc(1, sizeof(*stream)));
    *stream = (struct row_stream){
        .session = session, .number = session->scripts.streams_opened++, .only = column};
    struct error *error = begin(stream, source);
    if (error)
        destroy(stream);
    else
        *result = stream;
    return error;
}

struct error *row_stream_next(struct row_stream *stream, const struct table **table,
                              const struct cell **row)
{
    *row = NULL;
    *table = &stream->table;
    if (stream->taken == stream->rows && stream->is_waiting) {
        stream->taken = stream->rows = 0;
        arena_deinit(&stream->texts);
        advance(stream);
    }
    if (stream->taken == stream->rows)
        return TAKE(stream->error);
    *row = stream->cells.items + stream->taken++ * stream->table.column_count;
    return NULL;
}

struct error *row_stream_stop(struct row_stream *stream)
{
    stream->is_stopped = true;
    stream->taken = stream->rows;
    if (stream->is_waiting)
        advance(stream);
    // As after `head`, what went wrong beyond the rows that were wanted is of no concern.
    stream->session->failed_command = NULL;
    return error_keep_fatal(TAKE(stream->error));
}

void row_stream_release(struct row_stream *stream)
{
    if (stream && stream->fiber)
        stream->is_released = stream->is_stopped = true;
    else if (stream)
        destroy(stream);
}

// Running one stream may end others, so each search begins anew.
static struct row_stream *find_waiting(const struct session *session, uint64_t since)
{
    struct row_stream *stream = session->scripts.streams;
    while (stream && !(stream->is_waiting && stream->number >= since))
        stream = stream->next;
    return stream;
}

void row_streams_stop(struct session *session, uint64_t since)
{
    for (struct row_stream *stream; (stream = find_waiting(session, since));) {
        stream->is_stopped = true;
        advance(stream);
        stream->taken = stream->rows;
        if (stream->is_released)
            destroy(stream);
        else if (!stream->error)
            stream->error =
                error_create(ERROR_USAGE, "these rows ended with the script that asked for them");
    }
}

struct error *row_streams_make_way(struct session *session, bool disturbs_readers)
{
    for (const struct row_stream *stream = session->scripts.streams; stream;
         stream = stream->next) {
        if (stream->is_waiting && stream->follows_process && !stream->is_stopped &&
            !session->control.holds_process)
            return error_create(ERROR_REFUSED,
                                "the process is running under `%s`; look at it after that loop, or "
                                "from dig.on_collection or dig.on_break",
                                stream->source);
    }
    for (struct row_stream *stream; disturbs_readers && (stream = find_waiting(session, 0));) {
        stream->runs_to_end = true;
        advance(stream);
        if (stream->is_released)
            destroy(stream);
    }
    return NULL;
}
