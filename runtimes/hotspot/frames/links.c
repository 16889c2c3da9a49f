#include "runtimes/hotspot/frames/links.h"

#include <inttypes.h>

#define SLOT sizeof(uint64_t)

enum {
    MOST_FIXED_WORDS = 12 // An interpreted frame has no more from its place to its return address.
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
    *link = (struct frame_link){.frame_pointer = words[0],
                                .return_address = target_plain_address(jvm->target, words[1]),
                                .top = top,
                                .stack_pointer = top};
    return NULL;
}

// An interpreted caller reserves room for all of its operands. On arm64 its callee's frame lies
// within that room, so the stack pointer that it had may be the lower one.
static void finish_interpreted(const struct hotspot *jvm, struct frame_link *link)
{
    link->return_address = target_plain_address(jvm->target, link->return_address);
    link->stack_pointer = max_u64(link->stack_pointer, link->top);
}

struct error *link_read_interpreted(struct hotspot *jvm, uint64_t frame_pointer,
                                    struct frame_link *link)
{
    uint64_t words[MOST_FIXED_WORDS];
    uint64_t start = frame_slot(jvm, frame_pointer, FRAME_INSTRUCTION);
    uint64_t top = frame_pointer + 2 * SLOT;
    TRY(target_read(jvm->target, start, top - start, words));
    *link = (struct frame_link){
        .return_address = words[(frame_pointer + SLOT - start) / SLOT],
        .frame_pointer = words[(frame_pointer - start) / SLOT],
        .top = top,
        .stack_pointer = words[(frame_slot(jvm, frame_pointer, FRAME_CALLER_STACK) - start) / SLOT],
        .method = words[(frame_slot(jvm, frame_pointer, FRAME_METHOD) - start) / SLOT],
        .bytecode = words[0]};
    finish_interpreted(jvm, link);
    return link->method ? NULL
                        : error_create(ERROR_NOT_FOUND, "an interpreted frame has no method yet");
}

enum code_kind link_kind_returned_to(struct hotspot *jvm, uint64_t address)
{
    const struct code_point *point;
    if (error_consume(code_point_find(jvm, address, &point)))
        return CODE_NONE;
    // The interpreter takes its return addresses from a table, and the barrier of a continuation
    // replaces one.
    bool is_pushed = point->blob->kind == CODE_INTERPRETER || point->is_deoptimised ||
                     (point->blob->kind == CODE_STUB && strstr(point->blob->name, "continuation"));
    return is_pushed || point->follows_call || point->has_place ? point->blob->kind : CODE_NONE;
}

enum verdict link_take_return(const struct link_search *search, const struct machine_state *state,
                              uint64_t address, uint64_t top)
{
    struct hotspot *jvm = search->jvm;
    const struct registers *registers = &state->registers;
    address = target_plain_address(jvm->target, address);
    *search->link = (struct frame_link){
        .return_address = address,
        .frame_pointer = registers->values[jvm->roles.frame_pointer],
        .lacks_frame_pointer = !registers_have(registers, jvm->roles.frame_pointer),
        .top = top,
        .stack_pointer = top};
    for (size_t i = 0; search->blob->kind == CODE_STUB && i < jvm->processor->kept_count; i++) {
        if (registers_have(registers, jvm->processor->kept_registers[i]))
            search->link->kept[i] = registers->values[jvm->processor->kept_registers[i]];
    }
    bool is_called_from_c =
        search->blob->kind == CODE_STUB && modules_at(program_modules(jvm->program), address);
    return registers_have(registers, jvm->roles.sp) &&
                   (is_called_from_c || link_kind_returned_to(jvm, address) != CODE_NONE)
               ? VERDICT_ACCEPT
               : VERDICT_GO_ON;
}

// The state's stack pointer is that of the whole frame.
static enum verdict take_whole_frame(const struct link_search *search,
                                     const struct machine_state *state)
{
    uint64_t top = state->registers.values[search->jvm->roles.sp] + search->blob->frame_size;
    uint64_t address;
    if (!machine_load(search->jvm, state, top - SLOT, &address) ||
        link_take_return(search, state, address, top) != VERDICT_ACCEPT)
        return VERDICT_GO_ON;
    search->link->lacks_frame_pointer =
        !machine_load(search->jvm, state, top - 2 * SLOT, &search->link->frame_pointer);
    return VERDICT_ACCEPT;
}

// A compiled method has its whole frame but in its prologue, its epilogues, and the slow paths of
// the collector's barriers. All of those are short, and lead to a return or into the body.
enum verdict link_judge_body(const struct link_search *search, enum milestone milestone,
                             const struct machine_state *state)
{
    struct hotspot *jvm = search->jvm;
    const struct code_point *point;
    switch (milestone) {
    case MILESTONE_CALL:
        if (error_consume(code_point_find(jvm, state->registers.values[jvm->roles.pc], &point)))
            return VERDICT_REFUSE;
        return point->has_place ? take_whole_frame(search, state) : VERDICT_GO_ON;
    case MILESTONE_BUILD:
    case MILESTONE_LEAVE:
        return VERDICT_GO_ON;
    default:
        return take_whole_frame(search, state);
    }
}

enum verdict link_pass_adapter(const struct link_search *search, const struct machine_state *state,
                               unsigned number)
{
    if (!strstr(search->blob->name, "I2C/C2I") ||
        link_kind_returned_to(search->jvm, search->link->return_address) != CODE_COMPILED)
        return VERDICT_ACCEPT;
    search->link->stack_pointer = state->registers.values[number];
    return registers_have(&state->registers, number) ? VERDICT_ACCEPT : VERDICT_REFUSE;
}

enum verdict link_take_interpreted(const struct link_search *search,
                                   const struct machine_state *state)
{
    struct hotspot *jvm = search->jvm;
    struct frame_link *link = search->link;
    uint64_t base = state->registers.values[jvm->roles.frame_pointer];
    const struct {
        uint64_t slot;
        uint64_t *word;
    } members[] = {
        {frame_slot(jvm, base, FRAME_METHOD), &link->method},
        {frame_slot(jvm, base, FRAME_CALLER_STACK), &link->stack_pointer},
        {base, &link->frame_pointer},
        {base + SLOT, &link->return_address},
    };
    *link = (struct frame_link){.top = base + 2 * SLOT};
    array_each (member, members) {
        if (!registers_have(&state->registers, jvm->roles.frame_pointer) ||
            !machine_load(jvm, state, member->slot, member->word))
            return VERDICT_GO_ON;
    }
    if (!machine_load(jvm, state, frame_slot(jvm, base, FRAME_INSTRUCTION), &link->bytecode))
        link->bytecode = 0;
    finish_interpreted(jvm, link);
    return link->method ? VERDICT_ACCEPT : VERDICT_GO_ON;
}

// These stubs replace their callers' frames.
static bool rebuilds_frames(const struct code_blob *blob)
{
    return blob->kind == CODE_STUB && (string_starts_with(blob->name, "Deoptimization") ||
                                       string_starts_with(blob->name, "UncommonTrap"));
}

// A thread's record has only these three registers, of the frame that has called into the JVM. That
// frame is whole, and its place may be anywhere near the call.
static bool is_anchored(const struct hotspot *jvm, const struct physical_frame *frame)
{
    const uint64_t recorded = UINT64_C(1) << jvm->roles.sp |
                              UINT64_C(1) << jvm->roles.frame_pointer |
                              UINT64_C(1) << jvm->roles.pc;
    return !frame->is_return_address && frame->registers.known == recorded;
}

struct error *link_find(struct hotspot *jvm, const struct code_point *point,
                        const struct physical_frame *frame, struct frame_link *link)
{
    const struct code_blob *blob = point->blob;
    const struct registers *registers = &frame->registers;
    struct link_search search = {jvm, point, blob, frame, link};
    bool is_interpreted = blob->kind == CODE_INTERPRETER;
    bool is_whole = is_anchored(jvm, frame) && (is_interpreted || blob->frame_size > 0);
    // The interpreter has its frame wherever a Java method returns to it.
    bool calls_java = is_interpreted && frame->is_return_address && !point->follows_call;
    if (!is_whole && !calls_java && !rebuilds_frames(blob) && jvm->processor->follow_code(&search))
        return NULL;
    if (!is_whole && !frame->is_return_address)
        return link_is_unknown(frame);
    if (is_interpreted)
        return registers_have(registers, jvm->roles.frame_pointer)
                   ? link_read_interpreted(jvm, registers->values[jvm->roles.frame_pointer], link)
                   : link_is_unknown(frame);
    if (blob->frame_size == 0)
        return link_is_unknown(frame);
    TRY(link_read(jvm, registers->values[jvm->roles.sp] + blob->frame_size, link));
    return !is_whole && rebuilds_frames(blob) &&
                   link_kind_returned_to(jvm, link->return_address) != CODE_COMPILED
               ? link_is_unknown(frame)
               : NULL;
}
