// This file reads the C library's thread control block, which begins or ends at the thread pointer.
// The block lies at the top of the stack of every thread but the first. Both glibc's and musl's are
// read without symbols.
#pragma once

#include "core/target/target.h"

// This corrects a dump by what its threads' blocks show. A dumper outside the process's pid
// namespace records other ids than the process knows, so each thread gets its own id. A block of
// zeros shows that the dumper could not read the stack, which then counts as missing.
struct error *thread_blocks_examine(struct target *target, uint64_t dump_size) MUST_CHECK;

// This finds the thread's own stack, even if the kernel has joined it to other mappings or a dumper
// has cut it in pieces. The range may begin with a guard, and is empty if the stack is not mapped.
struct address_range thread_find_stack(struct target *target, const struct thread *thread);

// This is how Linux does that, by the thread's block.
struct address_range thread_block_find_stack(struct target *target, const struct thread *thread);

// This says whether the target lacks the innermost or the outermost part of the thread's stack.
bool thread_lacks_stack(struct target *target, const struct thread *thread);
