// What differs between two dumps has grown only if they are of one process, and in order.
#pragma once

#include "core/program/program.h"

struct kinship {
    // This follows the earlier dump's name in a sentence. It is NULL if they are of one process.
    const char *doubt;

    bool is_swapped; // They are of one process, and the earlier one was taken later.
};

struct error *kinship_judge(struct program *earlier, struct program *later, struct kinship *kinship)
    MUST_CHECK;

// The result is 0 if it is unknown.
uint64_t program_count_collections(struct program *program);
