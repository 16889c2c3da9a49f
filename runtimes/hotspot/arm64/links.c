// This file says what the milestones of the JVM's code show of its frames on arm64. A call leaves
// its return address in the link register, and code has it there again when it returns or jumps on.

#include "runtimes/hotspot/arm64/parts.h"

enum {
    FIRST_WITH_CALLER_IN_X19 = 20,
    LINK_SIZE = 16,
    MOST_PUSHED = 512, // A frame pushes no more than this for a call of the JVM.
};

static unsigned caller_stack_register(const struct hotspot *jvm)
{
    return jvm->version >= FIRST_WITH_CALLER_IN_X19 ? ARM64_CALLER_STACK : ARM64_OLD_CALLER_STACK;
}

static enum verdict take_register(const struct link_search *search,
                                  const struct machine_state *state, unsigned number)
{
    const struct registers *registers = &state->registers;
    return registers_have(registers, number)
               ? link_take_return(search, state, registers->values[number],
                                  registers->values[ARM64_SP])
               : VERDICT_GO_ON;
}

// After a call that the code itself has made, the link register points back into that code.
static enum verdict take_jump(const struct link_search *search, const struct machine_state *state)
{
    const struct code_point *point;
    if (take_register(search, state, ARM64_LR) != VERDICT_ACCEPT ||
        error_consume(code_point_find(search->jvm, search->link->return_address, &point)))
        return VERDICT_GO_ON;
    // The stubs at a method's end run in its calls. A way that has freed a frame has loaded it
    // anew.
    bool is_callee = search->blob->kind == CODE_COMPILED &&
                     (search->point->name || state->registers.values[ARM64_SP] >
                                                 search->frame->registers.values[ARM64_SP]);
    return point->blob == search->blob && point->follows_call && !is_callee ? VERDICT_GO_ON
                                                                            : VERDICT_ACCEPT;
}

static enum verdict judge_compiled(void *context, enum milestone milestone,
                                   const struct machine_state *state)
{
    switch (milestone) {
    case MILESTONE_RETURN:
        return take_register(context, state, ARM64_LR);
    case MILESTONE_JUMP_OUT:
        return take_jump(context, state);
    default:
        return link_judge_body(context, milestone, state);
    }
}

// A stub returns, or jumps on to the method that its caller wants, or to that caller's handler of
// an exception.
static enum verdict judge_stub(void *context, enum milestone milestone,
                               const struct machine_state *state)
{
    const struct link_search *search = context;
    switch (milestone) {
    case MILESTONE_RETURN:
        return take_register(search, state, ARM64_LR);
    case MILESTONE_JUMP_OUT:
        return take_jump(search, state);
    case MILESTONE_JUMP_REGISTER:
    case MILESTONE_JUMP_TABLE:
        return take_register(search, state, ARM64_LR) == VERDICT_ACCEPT
                   ? link_pass_adapter(search, state, caller_stack_register(search->jvm))
                   : VERDICT_GO_ON;
    default:
        return VERDICT_GO_ON;
    }
}

// An entry has moved the stack pointer by what the method's variables need, which the way does not
// know, but it still has all of the link in registers.
static enum verdict take_entry(const struct link_search *search, const struct machine_state *state)
{
    struct machine_state entered = {.registers = state->registers};
    unsigned caller = caller_stack_register(search->jvm);
    if (!registers_have(&state->registers, caller) ||
        !registers_have(&state->registers, ARM64_METHOD))
        return VERDICT_GO_ON;
    registers_set(&entered.registers, ARM64_SP, state->registers.values[caller]);
    enum verdict verdict = take_register(search, &entered, ARM64_LR);
    search->link->method = state->registers.values[ARM64_METHOD];
    return verdict;
}

// The interpreter has a frame whenever it dispatches a bytecode, calls a method, or begins to take
// the frame down.
static enum verdict judge_interpreted(void *context, enum milestone milestone,
                                      const struct machine_state *state)
{
    switch (milestone) {
    case MILESTONE_JUMP_TABLE:
    case MILESTONE_LEAVE:
        return link_take_interpreted(context, state);
    case MILESTONE_BUILD:
        return take_entry(context, state) == VERDICT_ACCEPT ? VERDICT_ACCEPT : VERDICT_REFUSE;
    case MILESTONE_RETURN:
        return take_register(context, state, ARM64_LR);
    default:
        return VERDICT_GO_ON;
    }
}

// Where no way leads to one of those milestones, the interpreter has no frame. It jumps on to a
// stub, a handler or a compiled loop, or it returns from an intrinsic method by another register.
static enum verdict judge_frameless(void *context, enum milestone milestone,
                                    const struct machine_state *state)
{
    if (milestone != MILESTONE_JUMP_OUT && milestone != MILESTONE_JUMP_REGISTER)
        return VERDICT_GO_ON;
    enum verdict verdict = take_jump(context, state);
    return verdict == VERDICT_ACCEPT || milestone == MILESTONE_JUMP_OUT
               ? verdict
               : take_register(context, state, ARM64_PC);
}

// A stub that is in a call may go on to change its return address, so only its extent is taken from
// the way.
static enum verdict judge_calling_stub(void *context, enum milestone milestone,
                                       const struct machine_state *state)
{
    const struct link_search *search = context;
    const struct registers *registers = &state->registers;
    uint64_t top = registers->values[ARM64_SP];
    uint64_t pushed = top - search->blob->frame_size - search->frame->registers.values[ARM64_SP];
    bool leaves = milestone == MILESTONE_RETURN || milestone == MILESTONE_JUMP_OUT ||
                  milestone == MILESTONE_JUMP_REGISTER;
    return leaves && registers_have(registers, ARM64_SP) && pushed <= LINK_SIZE &&
                   !error_consume(link_read(search->jvm, top, search->link))
               ? VERDICT_ACCEPT
               : VERDICT_GO_ON;
}

static bool run(struct link_search *search, milestone_judge *judge)
{
    return emulator_run(search->jvm, search->point, search->frame, judge, search);
}

// A wrapper keeps a frame pointer, and pushes its arguments while it waits for a monitor.
static bool read_wrapper(struct link_search *search)
{
    const struct registers *registers = &search->frame->registers;
    uint64_t top = registers->values[ARM64_FP] + LINK_SIZE;
    uint64_t pushed = top - search->blob->frame_size - registers->values[ARM64_SP];
    return registers_have(registers, ARM64_FP) && pushed <= MOST_PUSHED &&
           !error_consume(link_read(search->jvm, top, search->link));
}

static bool follow_code(struct link_search *search)
{
    const struct code_blob *blob = search->blob;
    bool is_calling = search->frame->is_return_address;
    if (blob->kind == CODE_INTERPRETER)
        return run(search, judge_interpreted) || run(search, judge_frameless);
    if (blob->frame_size == 0)
        return run(search, judge_stub);
    if (blob->kind != CODE_COMPILED)
        return run(search, is_calling ? judge_calling_stub : judge_stub);
    if (is_calling && blob_wraps_native_method(blob))
        return read_wrapper(search);
    // Only a call that cannot stop for a safepoint may have more on the stack than its frame.
    bool is_whole = is_calling && (search->point->has_place || search->point->is_deoptimised);
    return !is_whole && run(search, judge_compiled);
}

// An interpreted caller goes by its frame pointer, and may have had a stack pointer that is no
// higher than its callee's. It is given one that keeps the frames in order.
bool jvm_arm64_follow_code(struct link_search *search)
{
    struct frame_link *link = search->link;
    uint64_t lowest = search->frame->registers.values[ARM64_SP] +
                      (search->frame->is_return_address ? sizeof(uint64_t) : 0);
    if (!follow_code(search))
        return false;
    if (link->stack_pointer < lowest &&
        link_kind_returned_to(search->jvm, link->return_address) == CODE_INTERPRETER)
        link->top = link->stack_pointer = lowest;
    return true;
}
