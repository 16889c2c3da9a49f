// The options with which several commands choose objects.
#pragma once

#include "core/heap/analysis/filter.h"
#include "repl/language/command.h"

#define SUBTYPES_OPTION                                                                            \
    {                                                                                              \
        "subtypes", NULL, "also the types that extend or implement one that matches", OPERAND_NONE \
    }

// Reads those of `histogram`'s options that the call has.
struct error *call_read_filter(struct call *call, struct object_filter *filter) MUST_CHECK;
