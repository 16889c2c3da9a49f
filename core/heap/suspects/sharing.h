// This file runs the rules that share a heap out among suspects.
#pragma once

#include "core/heap/suspects/suspects.h"

// This finds the suspects that have at least one part in `parts` of the live heap, the largest
// first. Smaller ones may follow them. The retention must outlive the suspects.
struct error *suspects_init(struct suspects *suspects, const struct retention *retention,
                            const struct code_choice *choice, unsigned parts,
                            struct partial *partial) MUST_CHECK;
