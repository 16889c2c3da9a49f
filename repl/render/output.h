// Where results go: standard output, a file, a shell command or a pager.
#pragma once

#include <stdio.h>

#include "core/base/text.h"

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
    FILE *file;
    const char *name; // for messages
    enum format format;
    bool colour;
    bool is_terminal;
    bool has_written;
    bool may_close;  // its reader may stop reading, and that is no failure
    unsigned width;  // 0 unless it is a terminal
    unsigned height; // 0 unless long output goes to the pager

    struct text held; // until it is known whether it fits the screen
    size_t held_lines;
    FILE *pager;
};

// Measures the terminal for one command, whose output is paged if asked for and long.
void output_begin(struct output *output, bool paged);

// Fails with ERROR_STOP when a reader that may leave has left.
struct error *output_write(struct output *output, const struct text *text) MUST_CHECK;

// Whether a write might wait for the reader.
bool output_is_congested(const struct output *output);

// Shows what is held and waits for the pager; what follows is not paged.
struct error *output_flush(struct output *output) MUST_CHECK;

// Appends text from anywhere so that a terminal shows it and obeys none of it.
void text_append_inert(struct text *text, const char *string);
