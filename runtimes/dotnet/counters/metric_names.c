#include "runtimes/dotnet/counters/metric_names.h"

// The runtime counts a collection for each generation that it takes in, and OpenTelemetry only for
// the oldest.
#define COLLECTIONS(generation, older)                                                             \
    {                                                                                              \
        generation "_collections", COUNTER_TOTAL, "dotnet.gc.collections", "{collection}",         \
            "Collections, by the oldest generation that they took in.",                            \
            {{"gc.heap.generation", generation}}, .less = (older)                                  \
    }

// OpenTelemetry's sizes are as of the last collection and these are of now, so their names differ.
#define SIZE(generation)                                                                           \
    {                                                                                              \
        generation "_size", COUNTER_LEVEL, "dotnet.gc.heap.size", "By",                            \
            "The size of a generation, with its free space.",                                      \
            .attributes = {{"gc.heap.generation", generation}},                                    \
    }

const struct figure_metric dotnet_metrics[] = {
    COLLECTIONS("gen0", "gen1_collections"),
    COLLECTIONS("gen1", "gen2_collections"),
    COLLECTIONS("gen2", NULL),
    SIZE("gen0"),
    SIZE("gen1"),
    SIZE("gen2"),
    SIZE("loh"),
    SIZE("poh"),
    {"committed", COUNTER_LEVEL, "dotnet.gc.heap.committed", "By",
     .description = "The memory that is committed for the generations."},
    {"allocated", COUNTER_TOTAL, "dotnet.gc.heap.total_allocated", "By",
     .description = "The bytes that were allocated on the heap."},
    {"paused_us", COUNTER_TOTAL, "dotnet.gc.pause.time", "s",
     .description = "The time for which collections have paused the program."},
    {0},
};
