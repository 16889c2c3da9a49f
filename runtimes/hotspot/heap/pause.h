// This header says what can be read of a heap while G1, Parallel or Serial has the program paused.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

typedef VECTOR(size_t) region_indexes;

// This sets the state of a map that has its regions and its gaps, and marks or drops what cannot be
// read. Those regions that hold only new copies must have `takes_survivors`.
struct error *pause_judge_heap(struct hotspot *jvm, struct heap_map *map) MUST_CHECK;

// This makes the map say that none of it can be read.
void pause_refuse_heap(struct heap_map *map);

// This forgets where objects went, as the process runs on.
void pause_forget(struct hotspot *jvm);
