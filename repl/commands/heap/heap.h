// Several commands choose objects with the same options, which this file declares.
#pragma once

#include "core/heap/analysis/filter.h"
#include "repl/language/command.h"

#define SUBTYPES_OPTION                                                                            \
    {                                                                                              \
        "subtypes", NULL, "also the types that extend or implement one that matches", OPERAND_NONE \
    }

// This reads into the filter those of `histogram`'s options that the call has.
struct error *call_read_filter(struct call *call, struct object_filter *filter) MUST_CHECK;
