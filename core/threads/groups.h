// A group has the threads whose stacks show the same functions, at the same lines or, where a frame
// has no line, at the same instruction. Platform threads and virtual ones are never in one group.
#pragma once

#include "core/stack/trace_text.h"
#include "core/threads/census.h"

// A view says which frames of a stack are shown. A zeroed view has all of a thread's own.
struct stack_view {
    bool with_mounted; // A carrier has the frames of its virtual thread too.
    bool managed_only;
    uint64_t limit; // It is 0 if there is none.
};

struct stack_group {
    // These are its first thread's frames. An address is 0 where the threads differ in it, as they
    // do when one runs a method compiled and another interpreted.
    struct trace trace;
    VECTOR(uint64_t) positions; // Each frame has its number in the whole stack here.
    VECTOR(struct any_thread *) threads;

    const struct frame *own;  // It is the innermost frame of the program's own code, or NULL.
    const struct frame *call; // It is what that frame has called, or NULL.
};

// A zeroed set of groups is empty.
struct stack_groups {
    struct program *program;
    struct stack_view view;
    VECTOR(struct stack_group *) all;
    struct map by_text;
    struct map by_places; // It spares parked threads from being named frame by frame.
    struct arena arena;
};

#define AUTO_GROUPS CLEANUP(stack_groups_deinit)

// This puts the thread in its group, which the thread keeps as its `stack`.
struct error *stack_groups_add(struct stack_groups *groups, struct any_thread *thread,
                               struct partial *partial) MUST_CHECK;

// This puts the group with the most threads first.
void stack_groups_sort(struct stack_groups *groups);
void stack_groups_deinit(struct stack_groups *groups);

// This says whether any frame's function matches the glob.
bool stack_group_has(const struct stack_group *group, const char *function);

// This says whether two groups are one, or came by different ways to one line of the program's own.
bool stacks_share_own_place(const struct stack_group *left, const struct stack_group *right);
