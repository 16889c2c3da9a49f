// These are the parts that make up arm64's struct arch, which says what each one does.
#pragma once

#include "core/api/arm64.h"
#include "core/arch/arch.h"

#define ARM64_SYSTEM_CALL 0xd4000001 // This is the instruction `svc 0`.

extern const struct instruction_set arm64_instructions;
extern const struct kernel_interface arm64_kernel;
extern const struct probe_stepping arm64_probe_stepping;

struct error *arm64_resolve_addresses(instructions *code, struct bytes bytes, constant_reader *read,
                                      void *context) MUST_CHECK;

struct error *arm64_read_signal_frame(struct target *target, uint64_t context,
                                      struct signal_frame *frame) MUST_CHECK;

void arm64_apply(struct disassembler *disassembler, struct bytes code, uint64_t address,
                 struct frame_state *state, struct code_step *step);

// This says whether the next or the last instruction makes a system call.
bool arm64_is_beside_system_call(struct target *target, const struct registers *registers);
