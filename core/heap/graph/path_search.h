// Chooses each live object's path, as paths.h describes.
#pragma once

#include "core/heap/graph/paths.h"

// Fills in `previous` and `redundant_edges`. It takes the graph's `node_types`.
struct error *paths_search(struct paths *paths) MUST_CHECK;
