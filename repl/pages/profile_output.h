// This file turns a profile into the rows of `profile`, or writes it to a file.
#pragma once

#include "core/profile/recording/sampling.h"
#include "repl/language/command.h"

#define PROFILE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(function, CELL_TEXT, COLUMN_LAST | COLUMN_NAMES_MEMBER)                                 \
    PUBLIC(self, CELL_COUNT, 0)                                                                    \
    PUBLIC(self_percent, CELL_REAL, 0)                                                             \
    PUBLIC(total, CELL_COUNT, 0)                                                                   \
    PUBLIC(total_percent, CELL_REAL, 0)                                                            \
    PUBLIC(self_change, CELL_REAL, COLUMN_OPTIONAL)                                                \
    PUBLIC(kind, CELL_TEXT, COLUMN_OPTIONAL)                                                       \
    PUBLIC(estimated, CELL_BOOL, COLUMN_HIDDEN)                                                    \
    PUBLIC(unit, CELL_TEXT, COLUMN_HIDDEN)
DEFINE_ROW(profile_row, PROFILE_COLUMNS);

// This fails unless the path's extension names a format and the file can be made. NULL passes, and
// so does a pipe, which gets folded stacks unless its name says otherwise.
struct error *profile_check_path(struct session *session, const char *path) MUST_CHECK;

// A flame graph has a warning if the call's result is partial.
struct error *profile_write(const struct sampling *sampling, struct call *call, const char *title,
                            const char *path) MUST_CHECK;

// This gives the call's table sizes in place of counts, if the profile is of bytes.
struct error *profile_use_unit(struct call *call, const struct profile *profile) MUST_CHECK;

// Each function has a row. The rows are ordered by the functions' own weights, the largest first;
// with `before`, which may be NULL, the largest changes come first.
typedef struct error *cells_visitor(void *context, const struct cell *cells);
struct error *profile_each_row(const struct profile *profile, const struct profile *before,
                               cells_visitor *visit, void *context) MUST_CHECK;

// The text reads "1,000 samples of cpu-clock in 10.1 s; 0 lost, 2 with broken stacks."
void text_append_sampling(struct text *text, const struct sampling *sampling);

// This is a cells_visitor whose context is a call.
struct error *profile_emit_cells(void *context, const struct cell *cells) MUST_CHECK;
