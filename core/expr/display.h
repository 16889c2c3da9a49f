// Values as people read them: one line each, and the parts that they open into. The program may be
// NULL for values that are held.
#pragma once

#include "core/program/program.h"

struct display {
    const char *type; // of the object itself, if the value refers to one
    struct cell type_id;
    struct cell value;
    struct cell number;
    struct cell points_to;
};

enum display_length {
    DISPLAY_BRIEF, // long strings and records end in "..."
    DISPLAY_FULL,
};

// The display's text is in `buffer`, which it replaces. Missing memory is an error.
struct error *display_value(struct program *program, struct value value, enum display_length length,
                            struct text *buffer, struct display *display) MUST_CHECK;

// The text of a string, a character or an enumerator, without quotes or escapes.
struct error *value_append_text(struct program *program, struct value value, struct text *text,
                                bool *has_text) MUST_CHECK;

// A record with one scalar member and nothing else is that member, and one with a presentation is
// what that unwraps. Any other value is itself.
struct error *value_unwrap(struct target *target, struct value value, struct value *contents)
    MUST_CHECK;

// The value as a cell of the most fitting kind, with any text in the arena.
struct error *value_to_cell(struct program *program, struct value value, struct arena *arena,
                            struct cell *cell) MUST_CHECK;
struct value value_from_cell(struct cell cell);
