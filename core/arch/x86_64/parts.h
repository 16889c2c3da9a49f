// These are the parts that make up x86-64's struct arch, which says what each one does.
#pragma once

#include "core/arch/arch.h"

extern const struct instruction_set x86_64_instructions;
extern const struct kernel_interface x86_64_kernel;

void x86_64_apply(struct disassembler *disassembler, struct bytes code, uint64_t address,
                  struct frame_state *state, struct code_step *step);

bool x86_64_find_frame_pointer(struct target *target, uint64_t start,
                               const struct registers *registers, uint64_t *frame_pointer);

struct error *x86_64_read_signal_frame(struct target *target, uint64_t context,
                                       struct signal_frame *frame) MUST_CHECK;
