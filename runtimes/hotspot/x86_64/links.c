#include "runtimes/hotspot/x86_64/links.h"

#include <inttypes.h>

#include "runtimes/hotspot/x86_64/emulator.h"

#define SLOT sizeof(uint64_t)

// This lies around the interpreter's frame pointer, which points to the saved one.
struct interpreted_frame {
    uint64_t bytecode; // It is the frame's place as of its latest call.
    uint64_t locals;   // Without a mirror, this and the next three have what is listed before them.
    uint64_t constants;
    uint64_t profile;
    uint64_t mirror;
    uint64_t method;
    uint64_t last_stack_pointer;
    uint64_t caller_stack_pointer;
    uint64_t frame_pointer;
    uint64_t return_address;
};

struct link_search {
    struct hotspot *jvm;
    const struct code_blob *blob;
    const struct physical_frame *frame;
    struct frame_link *link;
};

struct error *link_is_unknown(const struct physical_frame *frame)
{
    return error_create(ERROR_NOT_FOUND,
                        "the JVM's code at 0x%" PRIx64 " was entering or leaving its frame",
                        frame->address);
}

struct error *link_read(struct hotspot *jvm, uint64_t top, struct frame_link *link)
{
    uint64_t words[2];
    TRY(target_read(jvm->target, top - sizeof(words), sizeof(words), words));
    *link = (struct frame_link){
        .frame_pointer = words[0], .return_address = words[1], .top = top, .stack_pointer = top};
    return NULL;
}

struct error *link_read_interpreted(struct hotspot *jvm, uint64_t frame_pointer,
                                    struct frame_link *link)
{
    struct interpreted_frame frame;
    uint64_t start = frame_pointer - offsetof(struct interpreted_frame, frame_pointer);
    TRY(target_read(jvm->target, start, sizeof(frame), &frame));
    *link = (struct frame_link){.return_address = frame.return_address,
                                .frame_pointer = frame.frame_pointer,
                                .top = start + sizeof(frame),
                                .stack_pointer = frame.caller_stack_pointer,
                                .method = frame.method,
                                .bytecode =
                                    jvm->traits.frames_lack_mirror ? frame.locals : frame.bytecode};
    return frame.method ? NULL
                        : error_create(ERROR_NOT_FOUND, "an interpreted frame has no method yet");
}

// This gives the kind of code that a call may return to at the address, or else CODE_NONE.
static enum code_kind kind_returned_to(struct hotspot *jvm, uint64_t address)
{
    const struct code_point *point;
    if (error_consume(code_point_find(jvm, address, &point)))
        return CODE_NONE;
    // The interpreter pushes its return addresses, and the barrier of a continuation replaces one.
    bool is_pushed = point->blob->kind == CODE_INTERPRETER || point->is_deoptimised ||
                     (point->blob->kind == CODE_STUB && strstr(point->blob->name, "continuation"));
    return is_pushed || point->follows_call || point->has_place ? point->blob->kind : CODE_NONE;
}

// The code is about to go to the return address, which it has popped up to `top`.
static enum verdict take_return(const struct link_search *search, const struct machine_state *state,
                                uint64_t address, uint64_t top)
{
    const struct registers *registers = &state->registers;
    *search->link =
        (struct frame_link){.return_address = address,
                            .frame_pointer = registers->values[X86_64_RBP],
                            .lacks_frame_pointer = !registers_have(registers, X86_64_RBP),
                            .top = top,
                            .stack_pointer = top};
    if (search->blob->kind == CODE_STUB && registers_have(registers, X86_64_R13))
        search->link->r13 = registers->values[X86_64_R13];
    bool is_called_from_c = search->blob->kind == CODE_STUB &&
                            modules_at(program_modules(search->jvm->program), address);
    return registers_have(registers, X86_64_RSP) &&
                   (is_called_from_c || kind_returned_to(search->jvm, address) != CODE_NONE)
               ? VERDICT_ACCEPT
               : VERDICT_GO_ON;
}

static enum verdict take_top_of_stack(const struct link_search *search,
                                      const struct machine_state *state)
{
    uint64_t slot = state->registers.values[X86_64_RSP];
    uint64_t address;
    return machine_load(search->jvm, state, slot, &address)
               ? take_return(search, state, address, slot + SLOT)
               : VERDICT_GO_ON;
}

// The state's stack pointer is that of the whole frame.
static enum verdict take_whole_frame(const struct link_search *search,
                                     const struct machine_state *state)
{
    uint64_t top = state->registers.values[X86_64_RSP] + search->blob->frame_size;
    uint64_t address;
    if (!machine_load(search->jvm, state, top - SLOT, &address) ||
        take_return(search, state, address, top) != VERDICT_ACCEPT)
        return VERDICT_GO_ON;
    search->link->lacks_frame_pointer =
        !machine_load(search->jvm, state, top - 2 * SLOT, &search->link->frame_pointer);
    return VERDICT_ACCEPT;
}

// A compiled method has its whole frame but in its prologue, its epilogues, and the slow paths of
// the collector's barriers. All of those are short, and lead to a return or into the body.
static enum verdict judge_compiled(void *context, enum milestone milestone,
                                   const struct machine_state *state)
{
    const struct link_search *search = context;
    const struct code_point *point;
    switch (milestone) {
    case MILESTONE_RETURN:
    case MILESTONE_JUMP_OUT:
        return take_top_of_stack(search, state);
    case MILESTONE_CALL:
        if (error_consume(
                code_point_find(search->jvm, state->registers.values[X86_64_RIP], &point)))
            return VERDICT_REFUSE;
        return point->has_place ? take_whole_frame(search, state) : VERDICT_GO_ON;
    case MILESTONE_LEAVE:
        return VERDICT_GO_ON;
    default:
        return take_whole_frame(search, state);
    }
}

// Code that passes an exception on jumps to the handler of the frame that is now on top, and tells
// it in rdx where that frame's call would have returned.
static enum verdict take_thrower(const struct link_search *search,
                                 const struct machine_state *state)
{
    const struct registers *registers = &state->registers;
    return registers_have(registers, X86_64_RDX)
               ? take_return(search, state, registers->values[X86_64_RDX],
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
    // An adapter that has made room for the interpreter's arguments tells it where the caller ends.
    if (verdict != VERDICT_ACCEPT || !is_jump || !strstr(search->blob->name, "I2C/C2I") ||
        kind_returned_to(search->jvm, search->link->return_address) != CODE_COMPILED)
        return verdict;
    search->link->stack_pointer = state->registers.values[X86_64_R13];
    return registers_have(&state->registers, X86_64_R13) ? VERDICT_ACCEPT : VERDICT_REFUSE;
}

// The frame may be one that the way has only just built.
static enum verdict take_interpreted(const struct link_search *search,
                                     const struct machine_state *state)
{
    struct frame_link *link = search->link;
    uint64_t base = state->registers.values[X86_64_RBP];
    uint64_t start = base - offsetof(struct interpreted_frame, frame_pointer);
    const struct {
        size_t offset;
        uint64_t *word;
    } members[] = {
        {offsetof(struct interpreted_frame, method), &link->method},
        {offsetof(struct interpreted_frame, caller_stack_pointer), &link->stack_pointer},
        {offsetof(struct interpreted_frame, frame_pointer), &link->frame_pointer},
        {offsetof(struct interpreted_frame, return_address), &link->return_address},
    };
    *link = (struct frame_link){.top = base + 2 * SLOT};
    array_each (member, members) {
        if (!registers_have(&state->registers, X86_64_RBP) ||
            !machine_load(search->jvm, state, start + member->offset, member->word))
            return VERDICT_GO_ON;
    }
    start += search->jvm->traits.frames_lack_mirror ? SLOT : 0;
    if (!machine_load(search->jvm, state, start, &link->bytecode))
        link->bytecode = 0;
    return link->method ? VERDICT_ACCEPT : VERDICT_GO_ON;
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
        return take_interpreted(search, state);
    case MILESTONE_JUMP_REGISTER:
        return registers_have(registers, X86_64_RIP)
                   ? take_return(search, state, registers->values[X86_64_RIP],
                                 registers->values[X86_64_RSP])
                   : take_thrower(search, state);
    default:
        return VERDICT_GO_ON;
    }
}

static struct error *find_interpreted(struct link_search *search, const struct code_point *point)
{
    const struct physical_frame *frame = search->frame;
    if ((!frame->is_return_address || point->follows_call) &&
        emulator_run(search->jvm, point, frame, judge_interpreted, search))
        return NULL;
    return frame->is_return_address && registers_have(&frame->registers, X86_64_RBP)
               ? link_read_interpreted(search->jvm, frame->registers.values[X86_64_RBP],
                                       search->link)
               : link_is_unknown(frame);
}

// These stubs replace their callers' frames.
static bool rebuilds_frames(const struct code_blob *blob)
{
    return blob->kind == CODE_STUB && (string_starts_with(blob->name, "Deoptimization") ||
                                       string_starts_with(blob->name, "UncommonTrap"));
}

// A thread's record has only these three registers, of the frame that has called into the JVM. That
// frame is whole, and its place may be anywhere near the call.
static bool is_anchored(const struct physical_frame *frame)
{
    const uint64_t recorded = 1U << X86_64_RSP | 1U << X86_64_RBP | 1U << X86_64_RIP;
    return !frame->is_return_address && frame->registers.known == recorded;
}

struct error *link_find(struct hotspot *jvm, const struct code_point *point,
                        const struct physical_frame *frame, struct frame_link *link)
{
    const struct code_blob *blob = point->blob;
    struct link_search search = {jvm, blob, frame, link};
    if (blob->kind == CODE_INTERPRETER)
        return is_anchored(frame)
                   ? link_read_interpreted(jvm, frame->registers.values[X86_64_RBP], link)
                   : find_interpreted(&search, point);
    if (is_anchored(frame) && blob->frame_size > 0)
        return link_read(jvm, frame->registers.values[X86_64_RSP] + blob->frame_size, link);
    bool is_method = blob->kind == CODE_COMPILED && blob->frame_size > 0;
    // Only a call that cannot stop for a safepoint may have more on the stack than its frame.
    bool is_whole = frame->is_return_address && blob->frame_size > 0 &&
                    (!is_method || point->has_place || point->is_deoptimised ||
                     string_starts_with(blob->name, "native"));
    if (!is_whole && !rebuilds_frames(blob) &&
        emulator_run(jvm, point, frame, is_method ? judge_compiled : judge_stub, &search))
        return NULL;
    if (!frame->is_return_address || blob->frame_size == 0)
        return link_is_unknown(frame);
    TRY(link_read(jvm, frame->registers.values[X86_64_RSP] + blob->frame_size, link));
    return rebuilds_frames(blob) && kind_returned_to(jvm, link->return_address) != CODE_COMPILED
               ? link_is_unknown(frame)
               : NULL;
}
