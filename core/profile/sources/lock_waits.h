// This file tells from a stack whether its thread waits for a lock, and for which kind. A zeroed
// judge is ready.
#pragma once

#include "core/profile/recording/recorder.h"

struct lock_judge {
    // This has the rule of each of the recorder's frames that has been looked at so far.
    VECTOR(const struct lock_rule *) rules;
};

void lock_judge_deinit(struct lock_judge *judge);

// If the thread waits for a lock, the stack then ends with the function that asked for the lock,
// and the kind of lock. Otherwise it is emptied. A thread that runs waits only while it spins.
// `is_known` is false if the stack breaks off before it could tell.
struct error *lock_judge_cut(struct lock_judge *judge, struct recorder *recorder, bool is_running,
                             struct call_stack *stack, bool *is_known) MUST_CHECK;
