// These are the columns of `info`.
#pragma once

#include "repl/render/table.h"

#define INFO_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(runtime, CELL_TEXT, 0)                                                                  \
    PUBLIC(version, CELL_TEXT, COLUMN_OPTIONAL)                                                    \
    PUBLIC(collector, CELL_TEXT, COLUMN_OPTIONAL)                                                  \
    PUBLIC(executable, CELL_TEXT, 0)                                                               \
    PUBLIC(pid, CELL_UNSIGNED, 0)                                                                  \
    SECRET(command_line, CELL_TEXT, 0)                                                             \
    PUBLIC(architecture, CELL_TEXT, 0)                                                             \
    PUBLIC(system, CELL_TEXT, 0)                                                                   \
    PUBLIC(system_version, CELL_TEXT, COLUMN_OPTIONAL)                                             \
    PUBLIC(thread_count, CELL_COUNT, 0)                                                            \
    PUBLIC(format, CELL_TEXT, 0)                                                                   \
    PUBLIC(core, CELL_TEXT, COLUMN_OPTIONAL)                                                       \
    PUBLIC(debug_file, CELL_TEXT, COLUMN_OPTIONAL)                                                 \
    PUBLIC(lacks, CELL_LINES, COLUMN_OPTIONAL)
DEFINE_ROW(info_row, INFO_COLUMNS);
