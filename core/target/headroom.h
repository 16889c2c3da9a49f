// How much more memory a process could take before its cgroup, or the machine, runs out.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Page cache does not count as used, since the kernel takes it back before it kills.
struct cgroup_memory {
    bool is_found;
    uint64_t used; // by the process's own group

    // Of the group that has least left, which may be an ancestor; UINT64_MAX and 0 if none has a
    // limit.
    uint64_t limit;
    uint64_t used_of_limit;
};

void cgroup_read_memory(const char *root, uint64_t pid, struct cgroup_memory *memory);

// The least that any level of its cgroup (v1 or v2) and the machine have left, counting page cache
// as free; UINT64_MAX if nothing is known. /proc and /sys are read under `root`, which is "" for
// the real ones.
uint64_t memory_headroom(const char *root, uint64_t pid);
