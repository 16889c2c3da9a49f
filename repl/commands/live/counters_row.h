// These are the columns that `counters` has on any target.
#pragma once

#include "repl/commands/live/open_ended.h"

#define COUNTERS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                               \
    TIME_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                       \
    PUBLIC(heap_size, CELL_SIZE, COLUMN_OPTIONAL)                                                  \
    PUBLIC(committed, CELL_SIZE, COLUMN_OPTIONAL)                                                  \
    PUBLIC(resident, CELL_SIZE, COLUMN_WIDTH(9))                                                   \
    PUBLIC(allocation_rate, CELL_SIZE, COLUMN_OPTIONAL)                                            \
    PUBLIC(gc_percent, CELL_REAL, COLUMN_OPTIONAL)                                                 \
    PUBLIC(cpu_percent, CELL_REAL, 0)                                                              \
    PUBLIC(thread_count, CELL_COUNT, 0)
DEFINE_ROW(counters_row, COUNTERS_COLUMNS);
