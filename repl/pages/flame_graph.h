// This file writes a flame graph by itself: as a picture if the path ends in .svg, and otherwise as
// a page.
#pragma once

#include "repl/pages/page.h"

struct flame_graph {
    const char *title;
    const char *note; // The note may be NULL.
    const struct partial *partial;
    const struct program *program; // The graph is of this program, unless that is NULL.
    struct flames flames;
};

bool flame_graph_is_picture(const char *path);

// This fails unless a graph could be written at the path. Call it before any long work.
struct error *flame_graph_check_path(struct session *session, const char *path) MUST_CHECK;

struct error *flame_graph_write(const struct flame_graph *graph, struct session *session,
                                const char *path) MUST_CHECK;
