// The parts of a value are its members, elements, entries, or what a pointer points to.
#pragma once

#include "core/program/program.h"

struct part {
    const char *name;   // A name reads "field", "[3]" or "[\"key\"]".
    struct cell offset; // It is unknown for statics and entries.
    struct value value;
    bool is_static;
};

struct part_options {
    bool statics;
    bool raw; // A collection gives its own fields instead of its entries.
};

typedef struct error *part_visitor(void *context, const struct part *part);

// Inherited members come first, as the value's own. A record of unknown value still has its parts.
struct error *value_each_part(struct program *program, struct value value,
                              struct part_options options, part_visitor *visit, void *context)
    MUST_CHECK;
