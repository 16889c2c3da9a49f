// These are the columns of `exceptions`.
#pragma once

#include "repl/render/table.h"

#define EXCEPTIONS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                             \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(type, CELL_TEXT, COLUMN_NAMES_TYPE)                                                     \
    SECRET(message, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_KEEPS_START)              \
    PUBLIC(function, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                             \
    PUBLIC(file, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(line, CELL_UNSIGNED, COLUMN_HIDDEN)                                                     \
    PUBLIC(own_frame, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                            \
    PUBLIC(address, CELL_ADDRESS, COLUMN_OPTIONAL)
DEFINE_ROW(exceptions_row, EXCEPTIONS_COLUMNS);
