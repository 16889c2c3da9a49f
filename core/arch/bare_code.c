// There are two ways out of a frame. One follows the code from the frame's address to a return,
// with the real registers. The other serves a function that never returns: it follows the code from
// the function's start to that address, with a mark in each register, and sees where the marks go.

#include "core/arch/bare_code.h"

#include "core/arch/frame_state.h"
#include "core/base/map.h"

enum {
    MOST_STEPS = 2000,
    MOST_SEARCHES_STEPS = 4 * MOST_STEPS,
    MOST_PATHS = 64,
    LONGEST_CODE = 16,
    LONGEST_CALL = 7,
    ALIGNMENT_AT_CALL = 16,

    // A sweep that begins inside an instruction is in step with the real ones after so many bytes.
    LEAD_IN = 64,
    SHORT_JUMP = 128,
};

#define ENTRY_STACK (UINT64_C(1) << 40)
#define MARK (UINT64_C(0xbadc0de) << 32)

struct path {
    uint64_t address;
    unsigned calls;
    struct frame_state state;
};

struct search {
    struct target *target;
    const struct arch *arch;
    struct disassembler *disassembler;
    const struct physical_frame *frame;
    struct caller *caller;
    unsigned steps;

    // These belong to one attempt. It is the first way out if `start` is 0.
    uint64_t start;
    bool is_start_sure;
    VECTOR(struct path) paths; // They have yet to be followed.
    struct map seen;
};

static void search_deinit(struct search *search)
{
    disassembler_destroy(search->disassembler);
    vector_deinit(&search->paths);
    map_deinit(&search->seen);
}

static bool search_init(struct search *search, struct target *target)
{
    search->target = target;
    search->arch = target_arch(target);
    return !error_consume(disassembler_create(search->arch, &search->disassembler));
}

static struct code_step take_step(const struct search *search, uint64_t address,
                                  struct frame_state *state)
{
    const struct instruction_set *set = search->arch->instructions;
    uint8_t code[LONGEST_CODE];
    struct bytes bytes = {code, target_read_some(search->target, address, set->longest, code)};
    struct code_step step = {STEP_END, set->shortest, 0};
    set->apply(search->disassembler, bytes, address, state, &step);
    return step;
}

static struct code_step look_at(const struct search *search, uint64_t address)
{
    struct frame_state scratch = {0};
    return take_step(search, address, &scratch);
}

static bool follows_call(const struct search *search, uint64_t address, uint64_t *callee)
{
    const struct instruction_set *set = search->arch->instructions;
    bool is_found = false;
    *callee = 0;
    for (unsigned size = set->shortest; size <= LONGEST_CALL && !*callee; size += set->shortest) {
        struct code_step step = look_at(search, address - size);
        if (step.kind == STEP_CALL && step.size == size) {
            is_found = true;
            *callee = step.target;
        }
    }
    return is_found;
}

// What follows a call that never returns is another function, and what is taken for a start may lie
// inside one. The stack's alignment gives both away. A compiler may only spare itself that
// alignment for a function that it calls directly.
static bool take_caller(const struct search *search, struct registers registers)
{
    const struct arch *arch = search->arch;
    const struct physical_frame *frame = search->frame;
    if (!registers_have(&registers, arch->link) || !registers_have(&registers, arch->sp))
        return false;
    registers.known &= arch->callee_saved | UINT64_C(1) << arch->sp | UINT64_C(1) << arch->link;
    registers_return(arch, &registers);
    uint64_t address = registers.values[arch->pc];
    uint64_t top = registers.values[arch->sp];
    uint64_t callee = 0;
    // A program begins with 0 in its link register.
    bool is_outermost = address == 0 && search->start && arch->link != arch->pc;
    if (top < frame->registers.values[arch->sp] + frame->is_return_address ||
        !(is_outermost || follows_call(search, address, &callee) ||
          is_signal_trampoline(search->target, address)) ||
        (top % ALIGNMENT_AT_CALL && (!callee || callee != search->start)))
        return false;
    *search->caller = (struct caller){.registers = registers, .frame_address = top};
    return true;
}

// The result is NULL unless the register's value at the function's start is in its frame.
static const struct saved_slot *find_mark(const struct search *search,
                                          const struct frame_state *state, unsigned number)
{
    bool has_top = registers_have(&state->registers, search->arch->sp);
    for (const struct saved_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++) {
        if (slot->is_known && slot->value == MARK + number &&
            (!has_top || slot->address >= state->registers.values[search->arch->sp]))
            return slot;
    }
    return NULL;
}

// A frame that has a frame pointer may have grown on another path than the one that was followed.
static unsigned choose_base(const struct search *search, const struct frame_state *state)
{
    unsigned pointer = search->arch->frame_pointer;
    const struct saved_slot *record = find_mark(search, state, pointer);
    return record && registers_have(&state->registers, pointer) &&
                   state->registers.values[pointer] == record->address &&
                   registers_have(&search->frame->registers, pointer)
               ? pointer
               : search->arch->sp;
}

// The state has come from the function's start to the frame's address.
static bool leave_by_marks(const struct search *search, const struct frame_state *state)
{
    const struct arch *arch = search->arch;
    struct frame_state real = {.memory = search->target, .registers = search->frame->registers};
    unsigned base = choose_base(search, state);
    // The link register may also be left over from a call that the function has made.
    bool has_link = search->is_start_sure && registers_have(&state->registers, arch->link) &&
                    state->registers.values[arch->link] == MARK + arch->link;
    if (!registers_have(&state->registers, base) ||
        !(has_link || find_mark(search, state, arch->link)))
        return false;
    frame_state_add(&real, arch->sp, base, ENTRY_STACK - state->registers.values[base]);
    for (unsigned number = 0; number < arch->unwound_registers; number++) {
        const struct saved_slot *slot = find_mark(search, state, number);
        if (slot)
            frame_state_load(&real, number, arch->sp, slot->address - ENTRY_STACK);
    }
    return take_caller(search, real.registers);
}

static void postpone(struct search *search, const struct path *path, uint64_t address)
{
    if (search->paths.count < MOST_PATHS && !map_get(&search->seen, address) &&
        !error_consume(vector_push(&search->paths, *path)))
        vector_last(&search->paths)->address = address;
}

// A path has run into another function if it rises above its frame, or makes one after a call.
static bool has_strayed(const struct search *search, const struct path *path, uint64_t old_top)
{
    const struct registers *registers = &path->state.registers;
    uint64_t top = registers->values[search->arch->sp];
    return registers_have(registers, search->arch->sp) &&
           (search->start ? top > ENTRY_STACK : path->calls > 0 && top < old_top);
}

static bool follow(struct search *search, struct path *path)
{
    const struct arch *arch = search->arch;
    const struct physical_frame *frame = search->frame;
    while (search->seen.count < MOST_STEPS && !map_get(&search->seen, path->address) &&
           !error_consume(map_put(&search->seen, path->address, search))) {
        if (search->start && !frame->is_return_address && path->address == frame->address)
            return leave_by_marks(search, &path->state);
        uint64_t old_top = path->state.registers.values[arch->sp];
        struct code_step step = take_step(search, path->address, &path->state);
        uint64_t next = path->address + step.size;
        search->steps++;
        if (step.kind == STEP_RETURN)
            return !search->start && take_caller(search, path->state.registers);
        if (step.kind == STEP_END || (step.kind == STEP_JUMP && !step.target) ||
            (step.kind == STEP_CRASH && (path->address != frame->address || path->calls)) ||
            has_strayed(search, path, old_top))
            return false;
        if (step.kind == STEP_CALL) {
            frame_state_forget(&path->state, ~(arch->callee_saved | UINT64_C(1) << arch->sp));
            if (search->start && frame->is_return_address && next == frame->address)
                return leave_by_marks(search, &path->state);
            path->calls++;
            postpone(search, path, next);
            return false;
        }
        if (step.kind == STEP_BRANCH)
            postpone(search, path, step.target);
        path->address = step.kind == STEP_JUMP ? step.target : next;
    }
    return false;
}

// Any call may be one that never returns, so the paths with the fewest come first.
static bool attempt(struct search *search, struct path path)
{
    search->paths.count = 0;
    map_deinit(&search->seen);
    search->seen = (struct map){0};
    while (!follow(search, &path)) {
        struct path *best = NULL;
        vector_each (each, &search->paths)
            best = !best || each->calls <= best->calls ? each : best;
        if (!best)
            return false;
        path = *best;
        *best = search->paths.items[--search->paths.count];
    }
    return true;
}

static bool attempt_onward(struct search *search)
{
    const struct physical_frame *frame = search->frame;
    struct frame_state state = {.memory = search->target, .registers = frame->registers};
    search->start = 0;
    return attempt(search, (struct path){frame->address, frame->is_return_address, state});
}

static bool attempt_from(struct search *search, uint64_t start, bool is_sure)
{
    const struct arch *arch = search->arch;
    struct path path = {.address = start};
    for (unsigned number = 0; number < arch->unwound_registers; number++) {
        if (arch->callee_saved >> number & 1 || number == arch->link)
            registers_set(&path.state.registers, number, MARK + number);
    }
    registers_set(&path.state.registers, arch->sp, ENTRY_STACK);
    if (arch->link == arch->pc) {
        frame_state_add(&path.state, arch->sp, arch->sp, -sizeof(uint64_t));
        frame_state_store(&path.state, arch->link, arch->sp, 0);
        frame_state_forget(&path.state, UINT64_C(1) << arch->link);
    }
    search->start = start;
    search->is_start_sure = is_sure;
    return attempt(search, path);
}

// A function may begin wherever the code before it need not go on. The nearest place is tried
// first.
static bool attempt_within(struct search *search, uint64_t nearest, uint64_t furthest)
{
    AUTO_VECTOR VECTOR(uint64_t) starts = {0};
    uint64_t end = search->frame->address;
    for (uint64_t address = end - furthest - LEAD_IN; address < end;) {
        struct code_step step = look_at(search, address);
        address += step.size;
        bool is_wanted = address > end - furthest && address <= end - nearest;
        if (is_wanted && step.kind != STEP_ON && step.kind != STEP_BRANCH)
            error_destroy(vector_push(&starts, address));
    }
    while (starts.count > 0 && search->steps < MOST_SEARCHES_STEPS) {
        if (attempt_from(search, starts.items[--starts.count], false))
            return true;
    }
    return false;
}

bool bare_code_find_caller(struct target *target, const struct physical_frame *frame,
                           uint64_t start, struct caller *caller)
{
    enum {
        NEAR = 256,
        FAR = 4096,
    };
    CLEANUP(search_deinit) struct search search = {.frame = frame, .caller = caller};
    if (!search_init(&search, target))
        return false;
    const struct arch *arch = search.arch;
    // Another system's functions may save their registers in ways that are not followed.
    if (!arch->kernel)
        return attempt_onward(&search);
    // The call that the frame is in may be one that never returns.
    if (start && frame->is_return_address)
        return attempt_from(&search, start, true) || attempt_onward(&search);
    if (attempt_onward(&search))
        return true;
    if (start)
        return attempt_from(&search, start, true);
    uint64_t link = target_plain_address(target, frame->registers.values[arch->link]);
    if (arch->link != arch->pc && registers_have(&frame->registers, arch->link) &&
        follows_call(&search, link, &start) && start && attempt_from(&search, start, true))
        return true;
    return attempt_within(&search, frame->is_return_address, NEAR) ||
           attempt_within(&search, NEAR, FAR);
}

// A longer jump may be a tail call, over other functions.
bool bare_code_reaches(struct target *target, uint64_t start, uint64_t address)
{
    CLEANUP(search_deinit) struct search search = {0};
    if (!search_init(&search, target))
        return false;
    for (uint64_t at = start, furthest = start; search.steps++ < MOST_STEPS;) {
        struct code_step step = look_at(&search, at);
        if (step.kind == STEP_BRANCH || (step.kind == STEP_JUMP && step.target - at < SHORT_JUMP))
            furthest = max_u64(furthest, step.target);
        at += step.size;
        if (at > address)
            return true;
        if (step.kind != STEP_ON && step.kind != STEP_BRANCH && step.kind != STEP_CALL &&
            at > furthest)
            break;
    }
    return false;
}
