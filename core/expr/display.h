// This file shows values as people read them, on one line each; parts.h has the parts that they
// open into. The program may be NULL for values that are held.
#pragma once

#include "core/program/program.h"

struct display {
    const char *type; // If the value refers to an object, this is that object's own type.
    struct cell type_id;
    struct cell value;
    struct cell for_people; // This is the value with hex for integers that may be addresses.
    struct cell number;
    struct cell points_to;
};

enum display_length {
    DISPLAY_BRIEF, // Long strings and records end in "...".
    DISPLAY_FULL,
};

// The display's text is in `buffer`, which it replaces. Missing memory is an error.
struct error *display_value(struct program *program, struct value value, enum display_length length,
                            struct text *buffer, struct display *display) MUST_CHECK;

// This appends the text of a string, a character or an enumerator, without quotes or escapes.
struct error *value_append_text(struct program *program, struct value value, struct text *text,
                                bool *has_text) MUST_CHECK;

// A record with one scalar member and nothing else unwraps to that member, and one with a
// presentation to what the presentation gives. Any other value stays as it is.
struct error *value_unwrap(struct target *target, struct value value, struct value *contents)
    MUST_CHECK;

// This gives the value as a cell of the most fitting kind, with any text in the arena.
struct error *value_to_cell(struct program *program, struct value value, struct arena *arena,
                            struct cell *cell) MUST_CHECK;
struct value value_from_cell(struct cell cell);
