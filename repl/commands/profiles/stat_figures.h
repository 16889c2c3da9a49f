// The figures of `stat` are its columns. They follow from the events that it counts.
#pragma once

#include "core/profile/perf/counter_set.h"
#include "repl/language/command.h"

// A figure is a count, or the ratio of two amounts.
struct figure {
    const char *name;
    int amount; // This and the next are positions of counters, or else one of the constants below.
    int divisor;
    double factor;

    // These three sum up the runs so far, in Welford's way.
    uint64_t runs;
    double mean;
    double squares;
};

enum {
    AMOUNT_TIME = -1,
    AMOUNT_ONE = -2,
    MOST_FIGURES = MOST_COUNTERS + 3,
};

struct figures {
    struct figure all[MOST_FIGURES];
    size_t count;
    int decimals;
};

struct error *figures_init(struct figures *figures, const struct counter_set *set,
                           struct arena *arena) MUST_CHECK;

// These three each give the call its columns before the first row. The row of an interval begins
// with the time since the counting began.
struct error *figures_emit(const struct figures *figures, struct call *call,
                           const struct counts *span) MUST_CHECK;
struct error *figures_emit_interval(const struct figures *figures, struct call *call,
                                    const struct counts *span, uint64_t elapsed_ns) MUST_CHECK;
struct error *figures_emit_means(const struct figures *figures, struct call *call) MUST_CHECK;

void figures_add_run(struct figures *figures, const struct counts *span);
