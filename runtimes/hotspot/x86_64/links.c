// This file says what the milestones of the JVM's code show of its frames on x86-64.

#include "runtimes/hotspot/x86_64/parts.h"

#define SLOT sizeof(uint64_t)

static enum verdict take_top_of_stack(const struct link_search *search,
                                      const struct machine_state *state)
{
    uint64_t slot = state->registers.values[X86_64_RSP];
    uint64_t address;
    return machine_load(search->jvm, state, slot, &address)
               ? link_take_return(search, state, address, slot + SLOT)
               : VERDICT_GO_ON;
}

static enum verdict judge_compiled(void *context, enum milestone milestone,
                                   const struct machine_state *state)
{
    return milestone == MILESTONE_RETURN || milestone == MILESTONE_JUMP_OUT
               ? take_top_of_stack(context, state)
               : link_judge_body(context, milestone, state);
}

// Code that passes an exception on jumps to the handler of the frame that is now on top, and tells
// it in rdx where that frame's call would have returned.
static enum verdict take_thrower(const struct link_search *search,
                                 const struct machine_state *state)
{
    const struct registers *registers = &state->registers;
    return registers_have(registers, X86_64_RDX)
               ? link_take_return(search, state, registers->values[X86_64_RDX],
                                  registers->values[X86_64_RSP])
               : VERDICT_GO_ON;
}

// These stubs jump into a frame that is on the stack already, and not to a callee.
static bool jumps_into_frames(const struct code_blob *blob)
{
    return strstr(blob->name, "xception") || strstr(blob->name, "rethrow") ||
           string_starts_with(blob->name, "StubRoutines");
}

// A stub returns, or jumps on to the method that its caller wants, with the return address on top.
static enum verdict judge_stub(void *context, enum milestone milestone,
                               const struct machine_state *state)
{
    const struct link_search *search = context;
    bool is_jump = milestone == MILESTONE_JUMP_REGISTER || milestone == MILESTONE_JUMP_TABLE;
    if (is_jump && jumps_into_frames(search->blob))
        return milestone == MILESTONE_JUMP_REGISTER ? take_thrower(search, state) : VERDICT_GO_ON;
    if (!is_jump && milestone != MILESTONE_RETURN && milestone != MILESTONE_JUMP_OUT)
        return VERDICT_GO_ON;
    enum verdict verdict = take_top_of_stack(search, state);
    return verdict == VERDICT_ACCEPT && is_jump ? link_pass_adapter(search, state, X86_64_R13)
                                                : verdict;
}

// The interpreter has a frame whenever it dispatches a bytecode, or takes the frame down. It
// returns by jumping to a register, as do its entries for intrinsic methods, which never build a
// frame. Its only `ret` is that of a local call, by which it calls the JVM.
static enum verdict judge_interpreted(void *context, enum milestone milestone,
                                      const struct machine_state *state)
{
    const struct link_search *search = context;
    const struct registers *registers = &state->registers;
    switch (milestone) {
    case MILESTONE_JUMP_TABLE:
    case MILESTONE_LEAVE:
    case MILESTONE_RETURN:
        return link_take_interpreted(search, state);
    case MILESTONE_JUMP_REGISTER:
        return registers_have(registers, X86_64_RIP)
                   ? link_take_return(search, state, registers->values[X86_64_RIP],
                                      registers->values[X86_64_RSP])
                   : take_thrower(search, state);
    default:
        return VERDICT_GO_ON;
    }
}

bool jvm_x86_64_follow_code(struct link_search *search)
{
    const struct code_point *point = search->point;
    const struct code_blob *blob = search->blob;
    if (blob->kind == CODE_INTERPRETER)
        return emulator_run(search->jvm, point, search->frame, judge_interpreted, search);
    bool is_method = blob->kind == CODE_COMPILED && blob->frame_size > 0;
    // Only a call that cannot stop for a safepoint may have more on the stack than its frame.
    bool is_whole =
        search->frame->is_return_address && blob->frame_size > 0 &&
        (!is_method || point->has_place || point->is_deoptimised || blob_wraps_native_method(blob));
    return !is_whole && emulator_run(search->jvm, point, search->frame,
                                     is_method ? judge_compiled : judge_stub, search);
}
