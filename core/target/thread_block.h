// The C library's thread control block, which a thread's thread pointer points to. It lies at the
// top of the stack of every thread but the first. glibc's and musl's are read, without symbols.
#pragma once

#include "core/target/target.h"

// Corrects a dump by what its threads' blocks show. A dumper outside the process's pid namespace
// records other ids than the process knows, so each thread gets its own id. A block of zeros shows
// that the dumper could not read the stack, which then counts as missing.
struct error *thread_blocks_examine(struct target *target, uint64_t dump_size) MUST_CHECK;

// The thread's own stack, although the kernel may have joined it to other mappings, or a dumper cut
// it in pieces. It may begin with a guard. Empty if the stack is not mapped.
struct address_range thread_find_stack(struct target *target, const struct thread *thread);

// Whether the target is without the innermost or the outermost part of the thread's stack.
bool thread_lacks_stack(struct target *target, const struct thread *thread);
