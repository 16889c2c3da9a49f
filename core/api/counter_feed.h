// A counter is a named figure that a monitoring system follows. A plugin names those that core
// samples, and a counter feed gives those that a running runtime reports. The live facet has both.
#pragma once

#include "core/base/cell.h"
#include "core/base/partial.h"

enum counter_kind {
    COUNTER_GAUGE,        // Values of it do not add up, as with a percentage.
    COUNTER_LEVEL,        // It is an amount that rises and falls.
    COUNTER_TOTAL,        // It only rises.
    COUNTER_DISTRIBUTION, // It has the sum of some measurements as its value, and their count.
};

struct counter_attribute {
    const char *key;
    const char *value;
};

enum {
    COUNTER_QUANTILES = 3
};

// A distribution may have these quantiles.
#define COUNTER_QUANTILE_NAMES ((const char *const[COUNTER_QUANTILES]){"0.5", "0.95", "0.99"})

// No text is NULL. Readings with the same source, name and attributes are of one series.
struct counter_reading {
    enum counter_kind kind;
    const char *source; // This library or component publishes the counter.
    const char *name;
    bool is_name_local; // The name says little without its source.
    const char *unit;   // It is spelt as OpenTelemetry does, such as "By" or "s", or is empty.
    const char *description;
    const struct counter_attribute *attributes;
    size_t attribute_count;

    uint64_t time_ns; // Only the differences between these times mean anything.

    // The value and the count are what has been added since the series's previous reading.
    // Otherwise those of a total or a distribution count from the start of the process.
    bool is_increment;
    double value;
    uint64_t count;
    struct cell quantiles[COUNTER_QUANTILES]; // They are of the measurements since that reading.
};

// What a visitor is given lasts only for that visit.
typedef struct error *counter_visitor(void *context, const struct counter_reading *reading);

// This makes a counter of a figure that core samples. A figure is called as its column in
// `counters`, or is the meter's "collections", "allocated" or "paused_us". Microseconds become
// seconds, and a counter with an unknown figure is left out.
struct figure_metric {
    const char *figure;
    enum counter_kind kind;
    const char *name;
    const char *unit;
    const char *description;
    struct counter_attribute attributes[2]; // An unused one has a NULL key.
    const char *less;                       // Unless it is NULL, this figure is subtracted.
    const char *count;                      // This figure is a distribution's count.
};

struct counter_request {
    unsigned interval_seconds;
    const char *sources; // These are wanted beside the usual ones. Commas separate them.
};

struct counter_news {
    counter_visitor *visit;
    void *context;

    // The plugin sets these two.
    bool has_reported_all; // Every source has had its first turn.
    struct partial partial;
};
