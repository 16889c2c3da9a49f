// How much more memory a process could take before its cgroup, or the machine, runs out.
#pragma once

#include <stdint.h>

// The least that any level of its cgroup (v1 or v2) and the machine have left, counting page cache
// that is easy to reclaim as free. 0 if even the machine's figure is unknown.
uint64_t memory_headroom(uint64_t pid);
