// How much more memory a process could take before its cgroup, or the machine, runs out.
#pragma once

#include <stdint.h>

// The least that any level of its cgroup (v1 or v2) and the machine have left, counting page cache
// as free; UINT64_MAX if nothing is known. /proc and /sys are read under `root`, which is "" for
// the real ones.
uint64_t memory_headroom(const char *root, uint64_t pid);
