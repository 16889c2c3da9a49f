#include "runtimes/hotspot/live/metric_names.h"

#include "runtimes/hotspot/heap/spaces.h"

#define MEMORY(figure, state, type, pool)                                                          \
    {                                                                                              \
        figure, COUNTER_LEVEL, "jvm.memory." state, "By", "The memory that is " state ".",         \
            .attributes = {{"jvm.memory.type", type}, {"jvm.memory.pool.name", pool}},             \
    }

#define DURATION(time, number, action)                                                             \
    {                                                                                              \
        time, COUNTER_DISTRIBUTION, "jvm.gc.duration", "s", "How long the collector's work took.", \
            {{"jvm.gc.action", action}}, .count = (number)                                         \
    }

const struct figure_metric java_metrics[] = {
    MEMORY(YOUNG "_size", "used", "heap", YOUNG),
    MEMORY(OLD "_size", "used", "heap", OLD),
    MEMORY("metaspace_size", "used", "non_heap", "Metaspace"),
    MEMORY("class_space_size", "used", "non_heap", "Compressed Class Space"),
    MEMORY("committed", "committed", "heap", "heap"),
    MEMORY("metaspace_committed", "committed", "non_heap", "Metaspace"),
    DURATION("young_time_us", YOUNG "_collections", "end of minor GC"),
    DURATION("full_time_us", OLD "_collections", "end of major GC"),
    DURATION("concurrent_time_us", "concurrent_pauses", "end of concurrent GC pause"),
    {"collections", COUNTER_TOTAL, "jvm.gc.collections", "{collection}",
     .description = "The collections that have begun."},
    {"paused_us", COUNTER_TOTAL, "jvm.gc.pause.time", "s",
     .description = "The time for which collections have paused the program."},
    {"allocated", COUNTER_TOTAL, "jvm.memory.allocated", "By",
     .description = "The bytes that were allocated on the heap."},
    {0},
};
