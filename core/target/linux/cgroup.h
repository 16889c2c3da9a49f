// What a process's memory cgroup (v1 or v2) uses, and what it may use.
#pragma once

#include "core/base/error.h"

// A group, or one of its ancestors. The limit is UINT64_MAX if there is none.
struct cgroup_level {
    uint64_t limit;
    uint64_t used;
};

// Page cache and reclaimable slab do not count as used, since the kernel takes them back before it
// kills. Inside a container, v2 hides the limits of the groups above it. v1 shows those limits, but
// not what the container's siblings use of them.
struct cgroup_memory {
    bool is_accounted; // false if no memory controller has the process
    uint64_t used;     // by the process's own group

    // Of the levels at whose limit the kernel kills, this one has least left. If there is none, it
    // is of those at whose limit the kernel throttles.
    struct cgroup_level tightest;

    // So much can surely be taken before any level kills or throttles; UINT64_MAX if none does.
    uint64_t spare;
};

// Fails with ERROR_NOT_FOUND if the process's group is not in view; it never reads another group.
// /proc and /sys are read under `root`, which is "" for the real ones.
struct error *cgroup_read_memory(const char *root, uint64_t pid, struct cgroup_memory *memory)
    MUST_CHECK;

// What the machine could give without swapping; UINT64_MAX if that is unknown.
uint64_t machine_available_memory(const char *root);
