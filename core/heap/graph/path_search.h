// This file chooses each live object's path, as paths.h describes.
#pragma once

#include "core/heap/graph/paths.h"

// This uses up the graph's `node_types`, even if it fails, so a graph serves only one search.
struct error *paths_create(struct graph *graph, struct paths **result) MUST_CHECK;
