// Accounts for every resident byte of a process, or of what a dump holds of one.
#pragma once

#include "core/memory/ledger.h"
#include "core/program.h"

// Whether the kernel says, or said, which pages are resident. If not, those that the dump holds and
// that are not all zeros stand in for them.
static inline bool residency_is_known(const struct target *target)
{
    return target->is_live || target->resident.count > 0;
}

// Fills an empty ledger. What cannot be read of an owner counts as unexplained, and makes the
// result partial. A process must be paused.
struct error *memory_find_owners(struct program *program, struct ledger *ledger,
                                 struct partial *partial) MUST_CHECK;
