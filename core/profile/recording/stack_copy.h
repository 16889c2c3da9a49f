// A sampled thread has run on since, so its stack is read from the sample's copy, which is laid
// over the process's memory.
#pragma once

#include "core/profile/perf/perf_records.h"

struct stack_copy {
    struct target_overlay overlay; // It is first, so that a pointer to it is one to the copy.
    struct target *target;
    struct bytes bytes;
    struct stack_rest *rest;
};

// The rest is the part of a deep stack that lies beyond the copy.
struct stack_rest {
    bool was_read;
    uint8_t *buffer; // It is kept from one sample to the next, and its owner frees it.
    struct bytes bytes;
};

void stack_copy_init(struct stack_copy *copy, struct target *target,
                     const struct perf_record *sample, struct stack_rest *rest);
void stack_copy_deinit(struct stack_copy *copy);
