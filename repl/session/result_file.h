// A result file is one that a command writes. It appears whole or not at all, is readable by its
// owner alone, and never takes the place of a dump or a program's file. A pipe, a device or an open
// descriptor is written to as it is. If that is standard output, the command's own rows go to
// standard error.
#pragma once

#include "core/files/new_file.h"
#include "core/formats/packed/replacing.h"
#include "repl/session/session.h"

// A zeroed result_file is closed.
struct result_file {
    struct session *session;
    const char *path;
    struct channel channel;
    struct new_file file;
    bool is_standard; // The channel is one of the session's standard streams.
};

// The path must outlive the file.
struct error *result_file_init(struct result_file *file, struct session *session, const char *path,
                               enum output_kind kind) MUST_CHECK;
struct error *result_file_commit(struct result_file *file) MUST_CHECK;
void result_file_deinit(struct result_file *file);

#define AUTO_RESULT_FILE CLEANUP(result_file_deinit)

// This fails unless the path could be written. Call it before any long work.
struct error *result_file_check(struct session *session, const char *path) MUST_CHECK;

struct error *result_file_write(struct session *session, const char *path,
                                const struct text *contents) MUST_CHECK;
