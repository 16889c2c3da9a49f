// These are the parts that make up x86-64's struct arch, which says what each one does.
#pragma once

#include "core/arch/arch.h"

extern const struct instruction_set x86_64_instructions;
extern const struct kernel_interface x86_64_kernel;

bool x86_64_find_caller(struct target *target, const struct registers *registers,
                        struct caller *caller);

bool x86_64_find_frame_pointer(struct target *target, uint64_t start,
                               const struct registers *registers, uint64_t *frame_pointer);

struct error *x86_64_read_signal_frame(struct target *target, uint64_t context,
                                       struct signal_frame *frame) MUST_CHECK;
