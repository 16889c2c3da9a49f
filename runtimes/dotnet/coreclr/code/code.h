// This file leads from an address to the managed method that has it, whether compiled at run time
// or ahead of it. Nothing here is cached, since code comes and goes while a process runs.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

struct managed_code {
    // If this is false, the address is in none of the runtime's ranges, and the rest is 0.
    bool is_runtime_code;
    uint64_t method;  // The MethodDesc is 0 for a stub, or if the runtime has not noted it yet.
    uint64_t start;   // The method starts here.
    uint64_t routine; // The method's body, or the funclet that has the address, starts here.
    uint64_t base;
    struct runtime_function function; // The function's end is 0 for a stub.

    uint64_t header;           // The header is 0 unless the method was compiled at run time.
    uint64_t module;           // The module is 0 unless the code is ReadyToRun.
    uint32_t body_unwind_data; // ReadyToRun code has this, for the method's first function.
    uint32_t body_index;       // This is that function's place among those of its image.
};

enum section_type {
    SECTION_EXCEPTIONS = 104,
    SECTION_DEBUG_INFO = 105,
};

// This is a part of a ReadyToRun image. Its address counts from the code's base.
struct image_section {
    uint32_t type;
    uint32_t address;
    uint32_t size;
};

// This fails with ERROR_NOT_FOUND if the module's image has no such section.
struct error *precompiled_find_section(struct coreclr *clr, uint64_t module, enum section_type type,
                                       struct image_section *section) MUST_CHECK;

struct error *clr_code_at(struct coreclr *clr, uint64_t address, struct managed_code *code)
    MUST_CHECK;

// This visits the start of each body that a method has: first all that were compiled ahead of time,
// and then those of each range in the order in which they were made.
typedef struct error *body_visitor(void *context, uint64_t method, uint64_t start);
struct error *clr_each_body(struct coreclr *clr, body_visitor *visit, void *context) MUST_CHECK;
