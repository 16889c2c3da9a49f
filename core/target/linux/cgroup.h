// This file reads how much memory a process's cgroup (v1 or v2) uses, and how much it may use.
#pragma once

#include "core/base/error.h"

// A level is the process's group, or one of its ancestors. The limit is UINT64_MAX if there is
// none.
struct cgroup_level {
    uint64_t limit;
    uint64_t used;
};

// Page cache and reclaimable slab do not count as used, since the kernel takes them back before it
// kills. Inside a container, v2 hides the limits of the groups above it. v1 shows those limits, but
// not what the container's siblings use of them.
struct cgroup_memory {
    bool is_accounted; // It is false if no memory controller has the process.
    uint64_t used;     // The process's own group uses this many bytes.

    // Of the levels at whose limit the kernel kills, this one has least left. If there is none,
    // this is the tightest of those at whose limit the kernel throttles.
    struct cgroup_level tightest;

    // This many bytes can surely be taken before any level kills or throttles. The figure is
    // UINT64_MAX if none does.
    uint64_t spare;
};

// This fails with ERROR_NOT_FOUND if the process's group is not in view; it never reads another
// group. /proc and /sys are read under `root`, which is "" for the real ones.
struct error *cgroup_read_memory(const char *root, uint64_t pid, struct cgroup_memory *memory)
    MUST_CHECK;

// This gives the bytes that the machine could supply without swapping, or UINT64_MAX if unknown.
uint64_t machine_available_memory(const char *root);
