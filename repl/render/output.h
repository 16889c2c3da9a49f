// An output is where results go: standard output, a file, a shell command or a pager.
#pragma once

#include "core/base/text.h"
#include "repl/render/shell.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV
};

#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_RED "\033[31m"
#define STYLE_YELLOW "\033[33m"
#define STYLE_CYAN "\033[36m"
#define STYLE_PLAIN "\033[0m"

struct output {
    struct channel channel;
    const char *name; // Messages call the output by this name.
    enum format format;
    bool colour;
    bool is_terminal;
    bool has_written;
    bool may_close;  // The reader may stop reading, and that is no failure.
    bool was_cut;    // Rows were left out, because their reader fell too far behind.
    unsigned width;  // The width is 0 unless the output is a terminal.
    unsigned height; // The height is 0 unless long output goes to the pager.

    struct text held; // Text is held here until it is known whether it fits the screen.
    size_t held_lines;
    const struct spool_owner *pager_owner;
    struct shell pager; // readers_await_pager() waits for the pager to end.
};

// The result is 0 unless the descriptor is a terminal's.
unsigned terminal_width(int descriptor);

// This measures the terminal for one command, whose output is paged if asked for and long.
void output_begin(struct output *output, bool paged);

// This fails with ERROR_STOP when a reader that may leave has left, or when the output is cut.
struct error *output_write(struct output *output, const struct text *text) MUST_CHECK;

// This says whether the reader has fallen well behind.
bool output_is_congested(const struct output *output);

// This shows what is held; unless the pager has begun, what follows is not paged. It waits for the
// reader only if no process is held.
struct error *output_flush(struct output *output) MUST_CHECK;
