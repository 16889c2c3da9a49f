// This file keeps the user's breakpoints, which are armed only while `continue` runs.
#pragma once

#include "core/arch/debug_registers.h"
#include "core/expr/expr.h"

enum {
    MOST_LOGGED = 16
};

// A breakpoint's texts must outlive it.
struct breakpoint {
    unsigned id;
    struct probe probe;
    const char *location;  // The location is as it was typed.
    const char *condition; // The condition may be NULL.
    const char *commands;  // The commands may be NULL.
    bool logs;
    const char *logged[MOST_LOGGED];
    size_t logged_count;
    uint64_t hits;
};

// A zeroed list is empty.
struct breakpoints {
    struct breakpoint items[BREAKPOINT_SLOTS];
    size_t count;
    unsigned last_id;
    // This identifies the program that the breakpoints were set in, so that an exec is noticed.
    uint64_t image;
};

// This gives the breakpoint its id, unless its address has one already or no slot is free.
struct error *breakpoints_add(struct breakpoints *all, struct breakpoint *breakpoint) MUST_CHECK;
struct error *breakpoints_delete(struct breakpoints *all, uint64_t id) MUST_CHECK;

// This deletes them all if the process has called exec since they were set, and says whether it
// did.
bool breakpoints_drop_stale(struct breakpoints *all, const struct target *target);

// This fails unless the processor can watch so many bytes at the address.
struct error *breakpoint_check_watchable(uint64_t address, uint64_t size) MUST_CHECK;

// These are a breakpoint's expressions, which are parsed once for all its hits.
struct compiled_breakpoint {
    struct expr *condition;
    struct expr *logged[MOST_LOGGED];
    const char *place; // It is NULL for a watchpoint, and for code that has no name.
};

struct error *breakpoint_compile(const struct breakpoint *breakpoint, struct program *program,
                                 struct arena *arena, struct compiled_breakpoint *compiled)
    MUST_CHECK;

enum hit_action {
    HIT_IGNORE, // The condition is false.
    HIT_LOG,
    HIT_STOP,
};

// A zeroed hit is empty.
struct hit {
    enum hit_action action;
    struct text values; // The text reads "a = 1, b = 2".
    struct cell number; // The number is unknown unless there is one value, and that is a number.
};

// This decides what a hit leads to, and counts it unless it is ignored.
struct error *breakpoint_judge_hit(struct breakpoint *breakpoint,
                                   const struct compiled_breakpoint *compiled,
                                   const struct expr_scope *scope, struct hit *hit) MUST_CHECK;

static inline void hit_deinit(struct hit *hit)
{
    text_deinit(&hit->values);
}
