// This file decodes the payload of an event into a cell for each column of its schema. An array is
// a line for each element, in which an object is its members as NAME=VALUE with ", " between them.
#pragma once

#include "runtimes/dotnet/eventpipe/payload_schema.h"

// Zeroed values are empty. They may be used for one event after another, and the cells last until
// then.
struct payload_values {
    const struct payload_schema *schema;
    VECTOR(struct cell) cells;
    struct text texts;
    bool is_cut_off; // The payload does not fit its schema, so some cells are unknown.
};

void payload_values_deinit(struct payload_values *values);

struct error *payload_decode(const struct payload_schema *schema, struct bytes payload,
                             struct payload_values *values) MUST_CHECK;

// The cell is unknown if there is no such column.
struct cell payload_cell(const struct payload_values *values, const char *column);

// These give NULL or 0 unless the column has a text or an integer.
const char *payload_text(const struct payload_values *values, const char *column);
uint64_t payload_number(const struct payload_values *values, const char *column);

// This reads a date and a time as eight numbers of two bytes, and gives nanoseconds since the
// epoch. The result is 0 for a time that has no such number.
uint64_t nettrace_take_calendar_time(struct cursor *cursor);
