// A heap dump leaves some roots out. After a collection, all that it has is alive, so what its
// roots do not reach hangs from those. The last holder stands for them, as a possible root.
#pragma once

#include "core/heap/graph/paths.h"

// This ends the search for paths. `types` is as the graph's `node_types`.
struct error *paths_add_unlisted(struct paths *paths, const uint16_t *types) MUST_CHECK;
