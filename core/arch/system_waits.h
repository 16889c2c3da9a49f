// This header tells what a system call of Linux waits for, by a processor's table of their numbers.
#pragma once

#include "core/api/target.h"

struct waiting_call {
    uint16_t number;
    enum system_wait wait;
};

struct waiting_calls {
    const struct waiting_call *items;
    size_t count;
    uint16_t restart; // This is the number of restart_syscall.
};

// The last two are the call's first arguments.
enum system_wait waiting_calls_find(const struct waiting_calls *calls, uint64_t number,
                                    uint64_t first, uint64_t second);
