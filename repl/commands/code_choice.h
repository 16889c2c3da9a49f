// The options --own and --library correct which code counts as the program's own.
#pragma once

#include "core/heap/suspects/own_code.h"
#include "repl/language/arguments.h"

#define CODE_CHOICE_OPTIONS                                                                        \
    {"own", "GLOBS", "types or modules that are the program's own code", OPERAND_HEAP_TYPE},       \
    {                                                                                              \
        "library", "GLOBS", "types or modules that are not", OPERAND_HEAP_TYPE                     \
    }

static inline struct code_choice call_code_choice(const struct call *call)
{
    return (struct code_choice){call_option(call, "own"), call_option(call, "library")};
}
