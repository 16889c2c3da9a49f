// A role says what a thread is there for, such as "pool worker" or "collector".
#pragma once

#include "core/threads/groups.h"

// The thread must have its `stack`, from stack_groups_add(). The result is NULL if nothing tells,
// as for most threads that a program starts itself.
const char *thread_role(const struct program *program, const struct any_thread *thread);
