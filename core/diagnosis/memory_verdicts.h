// This file tells when a process is large for another reason than its live objects.
#pragma once

#include "core/heap/suspects/footprint.h"

// A verdict reads "CLAIM: PART BESIDE WHOLE; ADVICE". The texts are static.
struct memory_verdict {
    const char *name; // The name is for programs, and is NULL if there is nothing to say.
    const char *claim;
    uint64_t part;
    const char *beside;
    uint64_t whole;
    const char *advice;
};

// This says whether the heap is mostly garbage, free space, or both.
struct memory_verdict footprint_judge_waste(const struct footprint *footprint);

// This says whether most of the process's memory is outside the heap.
struct memory_verdict footprint_judge_outside(const struct footprint *footprint);

void text_append_verdict(struct text *text, const struct memory_verdict *verdict);
