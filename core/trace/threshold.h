// A bound on a running process's memory, and whether it has been passed. Looking does not pause or
// trace the process.
#pragma once

#include "core/program/program.h"

enum gauge {
    GAUGE_CGROUP, // all that its cgroup uses, but for what the kernel can take back
    GAUGE_RESIDENT,
    GAUGE_HEAP,
};

struct threshold {
    enum gauge gauge;
    uint64_t bytes;
    double percent; // of the limit; 0 if the bound is in bytes
};

// As "rss > 2GiB" or "cgroup > 85%".
struct error *threshold_parse(const char *text, struct threshold *threshold) MUST_CHECK;

// The reading is unknown while the heap cannot be read. Fails if there is no such figure or limit.
struct error *threshold_check(struct program *program, const struct threshold *threshold,
                              struct cell *reading, bool *is_passed) MUST_CHECK;
