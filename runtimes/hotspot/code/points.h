// This file keeps what is known of the addresses in the code cache that stacks have shown. The JVM
// frees code and uses its addresses again, so a point is checked before it is handed out.
#pragma once

#include "runtimes/hotspot/code/code.h"

struct code_point {
    const struct code_blob *blob; // Its kind is CODE_NONE for any other address.
    uint64_t serial;              // No other blob has this number, even at the same address.

    // One blob may hold many stubs. These describe the one that has the address, or else the blob.
    // The name lives as long as the instance, and is NULL within a compiled method.
    const char *name;
    uint64_t start;

    bool has_place;      // It is as code_has_place() says.
    bool follows_call;   // The bytes before the address are those of a call.
    bool is_deoptimised; // It is as code_is_deoptimised() says.
};

// The result lasts until the process is next said to have run.
struct error *code_point_find(struct hotspot *jvm, uint64_t address,
                              const struct code_point **result) MUST_CHECK;

// This says whether the compilers record places for all instructions, and not only for calls.
bool code_has_all_places(struct hotspot *jvm);

// This drops all points if there are too many.
void code_points_trim(struct hotspot *jvm);

void code_points_destroy(struct code_points *points);
