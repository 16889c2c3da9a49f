// This file gives collections as the rows of `gctrace`, with its summary and its page.
#pragma once

#include "repl/commands/live/gctrace_summary.h"
#include "repl/commands/live/open_ended.h"
#include "repl/pages/page.h"

#define GCTRACE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    TIME_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                       \
    PUBLIC(index, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                  \
    PUBLIC(generation, CELL_TEXT, COLUMN_OPTIONAL)                                                 \
    PUBLIC(reason, CELL_TEXT, COLUMN_WIDTH(23))                                                    \
    PUBLIC(kind, CELL_TEXT, COLUMN_WIDTH(10) | COLUMN_EXPENDABLE)                                  \
    PUBLIC(background, CELL_BOOL, COLUMN_HIDDEN)                                                   \
    PUBLIC(compacting, CELL_BOOL, COLUMN_HIDDEN)                                                   \
    PUBLIC(pause_us, CELL_INTEGER, 0)                                                              \
    PUBLIC(suspend_us, CELL_INTEGER, COLUMN_OPTIONAL | COLUMN_EXPENDABLE)                          \
    PUBLIC(before, CELL_SIZE, COLUMN_WIDTH(9))                                                     \
    PUBLIC(after, CELL_SIZE, COLUMN_WIDTH(9))                                                      \
    PUBLIC(exhausted, CELL_TEXT, COLUMN_HIDDEN)                                                    \
    PUBLIC(budget, CELL_SIZE, COLUMN_HIDDEN)                                                       \
    PUBLIC(memory_load, CELL_INTEGER, COLUMN_OPTIONAL | COLUMN_EXPENDABLE)                         \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_EXPENDABLE)                                               \
    PUBLIC(function, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER | COLUMN_WIDTH(24))          \
    PUBLIC(explanation, CELL_TEXT, COLUMN_HIDDEN)                                                  \
    FOR_PEOPLE(shown_why, "why", CELL_LINES, COLUMN_OPTIONAL)                                      \
    PUBLIC(stack, CELL_LINES, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    SECRET(thread_name, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_EXPENDABLE)
DEFINE_ROW(gctrace_row, GCTRACE_COLUMNS);

struct collection_rows {
    struct call *call;
    struct trace_summary summary;
    struct page page;
    const char *generations[MOST_GENERATIONS];
    size_t generation_count;
};

// The rows must be zeroed. This fails if the page could not be written.
struct error *collection_rows_init(struct collection_rows *rows, struct call *call) MUST_CHECK;
void collection_rows_deinit(struct collection_rows *rows);

struct error *collection_rows_add_generation(struct collection_rows *rows, const char *name)
    MUST_CHECK;

// This says who asked for a collection. Any member may be NULL.
struct collection_origin {
    const char *thread_name;
    const char *function; // It must outlive the rows.
    const char *stack;
};

struct error *collection_rows_emit(struct collection_rows *rows,
                                   const struct observed_collection *collection,
                                   const struct timestamp *time, struct collection_origin origin)
    MUST_CHECK;

// This writes the page and the summary. `missed` counts the collections that have no row.
struct error *collection_rows_finish(struct collection_rows *rows, struct cell missed) MUST_CHECK;
