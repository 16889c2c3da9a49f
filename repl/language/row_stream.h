// A row stream gives a pipeline's rows as they are pulled, one by one. The pipeline runs a batch
// ahead and then waits, in the middle of its work, while other commands run.
#pragma once

#include "repl/language/command.h"

struct row_stream;

// With a column, whose name must be static, the rows have only that one.
struct error *row_stream_open(struct session *session, const char *source, const char *column,
                              struct row_stream **result) MUST_CHECK;

// The row is NULL after the last, and is valid until the stream is used again.
struct error *row_stream_next(struct row_stream *stream, const struct table **table,
                              const struct cell **row) MUST_CHECK;

// This stops the pipeline as `head` would.
struct error *row_stream_stop(struct row_stream *stream) MUST_CHECK;

// A pipeline that is waiting is stopped later, by row_streams_stop(), so this runs no command.
void row_stream_release(struct row_stream *stream);

// This stops the streams that were opened after `session->scripts.streams_opened` had this value.
void row_streams_stop(struct session *session, uint64_t since);

// Call this before the target is used while pipelines may be waiting. If the use would change what
// they are reading, they first run to their ends and keep their rows. One that follows a running
// process has no end, and then the use is refused.
struct error *row_streams_make_way(struct session *session, bool disturbs_readers) MUST_CHECK;
