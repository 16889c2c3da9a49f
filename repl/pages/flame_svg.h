// This file draws a flame graph as a picture in SVG, which has no script and refers to nothing
// else. Like a page, it has no thread's name.
#pragma once

#include "repl/pages/flame_graph.h"

struct error *flame_svg_append(const struct flame_graph *graph, struct text *svg) MUST_CHECK;
