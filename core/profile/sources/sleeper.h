// This file reads the stack of a thread that is asleep, without stopping it. The caller must check
// afterwards that the thread did not run in between.
#pragma once

#include "core/profile/perf/perf_records.h"

// A plain user gets no registers at a context switch, but /proc has a sleeper's stack pointer and
// its program counter. The result is false if the thread is running, or has ended.
bool sleeper_read_registers(const struct target *target, uint64_t id, struct registers *registers);

// This copies the stack of the sample's thread, whose registers it has, into the buffer.
struct error *sleeper_copy_stack(struct target *target, struct window *buffer,
                                 struct perf_record *sample) MUST_CHECK;
