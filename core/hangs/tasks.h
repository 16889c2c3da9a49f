// This file chains pending async methods by who awaits whom, and merges equal chains.
#pragma once

#include "core/heap/walk/heap.h"

struct task_chain {
    uint64_t count;

    // These are the tasks of the first such chain: what is awaited, and then its awaiter.
    const struct pending_task *tasks;

    size_t length;
    bool is_idle; // The chain has none of the program's own methods.

    // If they were asked for, these are the tasks' addresses in each such chain, one after another.
    VECTOR(uint64_t) members;
};

// The commonest chains come first, but the idle ones last.
struct task_chains {
    bool keeps_members;
    VECTOR(struct task_chain *) all;
    uint64_t methods; // This counts the pending methods.
    bool keeps_methods;
    VECTOR(struct pending_task) each_method; // If they were asked for, these are those methods.
    struct arena arena;
};

struct error *heap_find_task_chains(struct heap *heap, struct task_chains *chains,
                                    struct partial *partial) MUST_CHECK;
void task_chains_deinit(struct task_chains *chains);
