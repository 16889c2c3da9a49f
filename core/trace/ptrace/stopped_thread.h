// This file reads a thread that the tracer holds stopped, and changes nothing of it.
#pragma once

#include "core/api/target.h"
#include "core/base/map.h"
#include "core/target/target.h"

// This reads the thread's ids and general registers, which is all that a probe's hit has time for.
// The result is false if the thread has gone, or is of another architecture.
bool stopped_thread_read(const struct target *target, uint64_t id, struct thread *thread);

// This adds the thread's name, which is kept in the arena, its id in its own namespace, the signals
// that it blocks and its vector registers.
struct error *stopped_thread_add_details(const struct target *target, struct arena *names,
                                         struct thread *thread) MUST_CHECK;

// This adds the signal that is being delivered to the thread.
void stopped_thread_add_signal(struct thread *thread);

// This record caches the kernel's names for the threads of a running process, which have 15 bytes
// at most. Each is read once. A zeroed record is empty.
struct running_names {
    struct map by_id;
    struct arena arena;
};

// The result is NULL if the thread has ended.
const char *running_thread_name(struct running_names *names, const struct target *target,
                                uint64_t id);
void running_names_deinit(struct running_names *names);

// This adds the registers that hold floating-point arguments.
void stopped_thread_add_vectors(const struct arch *arch, struct thread *thread);

// This says whether a thread that is stopped as a system call begins will end the whole process.
bool stopped_thread_is_ending_process(const struct target *target, uint64_t id);
