// A threshold is a bound on a running process's memory. Checking whether it has been passed does
// not pause or trace the process.
#pragma once

#include "core/program/program.h"

enum gauge {
    // This is all that the process's cgroup uses, but for what the kernel can take back.
    GAUGE_CGROUP,
    GAUGE_RESIDENT,
    GAUGE_HEAP,
};

struct threshold {
    enum gauge gauge;
    uint64_t bytes;
    double percent; // This is a share of the limit, or 0 if the bound is in bytes.
};

// The text is a condition such as "rss > 2GiB" or "cgroup > 85%".
struct error *threshold_parse(const char *text, struct threshold *threshold) MUST_CHECK;

// The reading is unknown while the heap cannot be read. The check fails if there is no such figure
// or limit.
struct error *threshold_check(struct program *program, const struct threshold *threshold,
                              struct cell *reading, bool *is_passed) MUST_CHECK;
