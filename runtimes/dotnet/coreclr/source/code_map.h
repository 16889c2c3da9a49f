// This file reads what the compiler recorded of a body of code for debuggers: which IL each stretch
// came from, and where the variables are. Offsets in machine code count from the method's start.
#pragma once

#include "runtimes/dotnet/coreclr/code/code.h"

struct code_map {
    struct window window;
    struct bytes bounds;
    struct bytes variables;
    bool is_packed;
    bool is_chunked; // It has the format of .NET 11.
};

// This fails with ERROR_NOT_FOUND if the compiler recorded nothing.
struct error *code_map_init(struct code_map *map, struct coreclr *clr,
                            const struct managed_code *code) MUST_CHECK;
void code_map_deinit(struct code_map *map);

struct il_place {
    uint32_t offset; // The IL offset is the first in a prologue, and the last in an epilogue.
    bool is_known;
    bool is_prologue;
    bool is_epilogue;
};

struct il_place code_map_find_il(const struct code_map *map, uint32_t offset);

// These are the compiler's numbers for the kinds of place that it uses on 64-bit processors.
enum home_kind {
    HOME_REGISTER = 0,
    HOME_AT_REGISTER = 1, // The register has the variable's address.
    HOME_VECTOR_REGISTER = 2,
    HOME_STACK = 3,
    HOME_AT_STACK = 4, // The slot has the variable's address.
    HOME_TWO_REGISTERS = 5,
    HOME_NONE,
};

struct variable_home {
    enum home_kind kind;
    uint32_t registers[2]; // For a slot of the stack, the first is its base.
    int32_t offset;
};

// Variables are numbered as in IL: `this`, the parameters, and then the locals.
struct variable_home code_map_find_variable(const struct code_map *map, uint32_t variable,
                                            uint32_t offset);
