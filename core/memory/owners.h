// This file accounts for every resident byte of a process, or of what a dump holds of one.
#pragma once

#include "core/memory/ledger.h"
#include "core/memory/resident.h"
#include "core/program/program.h"

// This fills an empty ledger. What cannot be read of an owner counts as unexplained, and makes the
// result partial. A process must be paused.
struct error *memory_find_owners(struct program *program, struct ledger *ledger,
                                 struct partial *partial) MUST_CHECK;

// This fails for a dump that leaves out so much that an account's resident bytes are not measured.
struct error *memory_require_residency(const struct target *target) MUST_CHECK;
