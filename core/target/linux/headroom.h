// A process's headroom is how much more memory it could take before its cgroup or the machine runs
// out.
#pragma once

#include "core/target/target.h"

// The result is the least that the machine or any level of the process's cgroup (v1 or v2) has
// left, counting page cache as free. It is UINT64_MAX if nothing is known. /proc and /sys are read
// under `root`, which is "" for the real ones.
uint64_t memory_headroom(const char *root, uint64_t pid);

// This gives a process's present figures, or those that a dump records.
struct container_memory target_read_container(const struct target *target);
