#include "runtimes/hotspot/frames/emulator.h"

#include "runtimes/hotspot/frames/effects.h"

enum {
    MOST_STEPS = 1 << 14, // The unrolled stubs of ciphers and digests are thousands long.
    MOST_FORKS = 24,
    MOST_KNOWN = 1 << 17,
    CALM_STEPS = 48, // A slow path restores all the registers that it has saved in fewer.
    SLOT = 8,
};

// Decoding takes a hundred times as long as emulating, so effects are kept.
struct known_effect {
    uint64_t serial; // It is as in struct code_point.
    uint64_t run;    // This run was the last to pass it.
    size_t count;
    struct effect effects[MOST_EFFECTS];
};

struct emulator {
    struct disassembler *disassembler;
    struct arena arena;
    struct map effects;
    uint64_t runs;
    struct machine_state forks[MOST_FORKS]; // These ways have yet to be tried.
};

struct run {
    struct hotspot *jvm;
    struct register_roles roles;
    const struct code_point *point;
    milestone_judge *judge;
    void *context;
    size_t fork_count;
    size_t steps;
};

struct value_or_none {
    uint64_t word;
    bool is_known;
};

void emulator_destroy(struct emulator *emulator)
{
    if (!emulator)
        return;
    disassembler_destroy(emulator->disassembler);
    map_deinit(&emulator->effects);
    arena_deinit(&emulator->arena);
    free(emulator);
}

// The result is NULL if memory has run out.
static struct known_effect *find_effect(const struct run *run, uint64_t address)
{
    struct emulator *emulator = run->jvm->emulator;
    struct known_effect *known = map_get(&emulator->effects, address);
    if (known && known->serial == run->point->serial)
        return known;
    if (!known && (!(known = arena_new(&emulator->arena, struct known_effect, 1)) ||
                   error_consume(map_put(&emulator->effects, address, known))))
        return NULL;
    known->count =
        run->jvm->processor->decode(run->jvm, emulator->disassembler, address, known->effects);
    known->serial = run->point->serial;
    return known;
}

bool machine_load(struct hotspot *jvm, const struct machine_state *state, uint64_t address,
                  uint64_t *word)
{
    for (size_t i = 0; i < state->store_count; i++) {
        if (state->stores[i].address == address) {
            *word = state->stores[i].word;
            return state->stores[i].is_known;
        }
    }
    return target_read_some(jvm->target, address, sizeof(*word), word) == sizeof(*word);
}

static struct value_or_none register_plus(const struct machine_state *state, unsigned number,
                                          uint64_t addend)
{
    return (struct value_or_none){state->registers.values[number] + addend,
                                  registers_have(&state->registers, number)};
}

// Only the stack is as it was when a sample was taken. Compiled code has other uses for the frame
// pointer.
static bool is_on_stack(const struct run *run, const struct machine_state *state,
                        struct operand operand)
{
    const struct registers *registers = &state->registers;
    return registers_have(registers, operand.base) &&
           (operand.base == run->roles.sp ||
            (operand.base == run->roles.frame_pointer &&
             registers->values[run->roles.frame_pointer] - registers->values[run->roles.sp] < MIB));
}

static struct value_or_none read_operand(const struct run *run, const struct machine_state *state,
                                         struct operand operand)
{
    struct value_or_none value = {operand.number, operand.kind == OPERAND_NUMBER};
    if (operand.kind == OPERAND_REGISTER)
        return register_plus(state, operand.base, 0);
    if (operand.kind == OPERAND_MEMORY && is_on_stack(run, state, operand))
        value.is_known = machine_load(
            run->jvm, state, register_plus(state, operand.base, operand.number).word, &value.word);
    return value;
}

// An unknown stack pointer keeps its last value, which still tells where the stack is.
static void set_register(const struct run *run, struct machine_state *state, unsigned number,
                         struct value_or_none value)
{
    if (value.is_known || number != run->roles.sp)
        registers_set(&state->registers, number, value.word);
    state->registers.known &= ~((uint64_t)!value.is_known << number);
    state->calm_steps = number == run->roles.sp ? 0 : state->calm_steps;
}

// A way that has stored too much loses its stack pointer.
static void write_operand(const struct run *run, struct machine_state *state,
                          struct operand operand, struct value_or_none value)
{
    if (operand.kind == OPERAND_REGISTER)
        set_register(run, state, operand.base, value);
    if (operand.kind != OPERAND_MEMORY || !is_on_stack(run, state, operand))
        return;
    uint64_t address = register_plus(state, operand.base, operand.number).word;
    size_t index = 0;
    while (index < state->store_count && state->stores[index].address != address)
        index++;
    if (index == MOST_STORES) {
        set_register(run, state, run->roles.sp, (struct value_or_none){0});
        return;
    }
    state->stores[index] = (struct stack_store){address, value.word, value.is_known};
    state->store_count += index == state->store_count;
}

static struct operand top_of_stack(const struct run *run)
{
    return (struct operand){OPERAND_MEMORY, run->roles.sp, 0};
}

static void pop(const struct run *run, struct machine_state *state, struct operand destination)
{
    struct value_or_none value = read_operand(run, state, top_of_stack(run));
    set_register(run, state, run->roles.sp, register_plus(state, run->roles.sp, SLOT));
    write_operand(run, state, destination, value);
}

static void apply(const struct run *run, const struct effect *effect, struct machine_state *state)
{
    struct operand destination = effect->destination;
    struct value_or_none value = {0};
    switch (effect->kind) {
    case EFFECT_MOVE:
        write_operand(run, state, destination, read_operand(run, state, effect->source));
        break;
    case EFFECT_ADDRESS:
        if (effect->source.kind == OPERAND_MEMORY)
            value = register_plus(state, effect->source.base, effect->source.number);
        write_operand(run, state, destination, value);
        break;
    case EFFECT_ADD:
    case EFFECT_SUBTRACT:
    case EFFECT_AND: {
        struct value_or_none other = read_operand(run, state, effect->source);
        value = read_operand(run, state, destination);
        value.is_known &= other.is_known;
        value.word = effect->kind == EFFECT_ADD   ? value.word + other.word
                     : effect->kind == EFFECT_AND ? value.word & other.word
                                                  : value.word - other.word;
        write_operand(run, state, destination, value);
        break;
    }
    case EFFECT_PUSH:
        value = read_operand(run, state, destination);
        set_register(run, state, run->roles.sp,
                     register_plus(state, run->roles.sp, -(uint64_t)SLOT));
        write_operand(run, state, top_of_stack(run), value);
        break;
    case EFFECT_POP:
        pop(run, state, destination);
        break;
    case EFFECT_LEAVE:
        set_register(run, state, run->roles.sp, register_plus(state, run->roles.frame_pointer, 0));
        pop(run, state, (struct operand){OPERAND_REGISTER, run->roles.frame_pointer, 0});
        break;
    case EFFECT_CALL:
        state->registers.known &= target_callee_saved(run->jvm->target) |
                                  UINT64_C(1) << run->roles.sp | UINT64_C(1) << run->roles.pc;
        break;
    default:
        break;
    }
}

static bool is_in_blob(const struct run *run, struct operand target)
{
    const struct code_blob *blob = run->point->blob;
    return target.kind == OPERAND_NUMBER && target.number >= blob->start &&
           target.number < blob->end;
}

static enum verdict judge_jump(const struct run *run, struct operand target,
                               struct machine_state *state)
{
    if (target.kind == OPERAND_NUMBER)
        return run->judge(run->context, MILESTONE_JUMP_OUT, state);
    if (target.kind != OPERAND_REGISTER)
        return run->judge(run->context, MILESTONE_JUMP_TABLE, state);
    set_register(run, state, run->roles.pc, register_plus(state, target.base, 0));
    return run->judge(run->context, MILESTONE_JUMP_REGISTER, state);
}

// The newest forks are kept, since those are the nearest to where a way has failed.
static void add_fork(struct run *run, const struct machine_state *state, uint64_t address)
{
    struct machine_state *fork =
        &run->jvm->emulator->forks[min_u64(run->fork_count, MOST_FORKS - 1)];
    memcpy(fork->stores, state->stores, state->store_count * sizeof(*state->stores));
    fork->store_count = state->store_count;
    fork->calm_steps = state->calm_steps;
    fork->registers = state->registers;
    fork->registers.values[run->roles.pc] = address;
    run->fork_count += run->fork_count < MOST_FORKS;
}

static struct operand find_target(const struct effect *effect, const struct machine_state *state)
{
    if (effect->kind != EFFECT_FAR_JUMP)
        return effect->destination;
    struct value_or_none value = register_plus(state, effect->destination.base, 0);
    return (struct operand){OPERAND_NUMBER, .number = value.is_known ? value.word : 0};
}

static enum verdict judge_in_passing(const struct run *run, enum effect_kind kind,
                                     const struct machine_state *state)
{
    switch (kind) {
    case EFFECT_CALL:
        return run->judge(run->context, MILESTONE_CALL, state);
    case EFFECT_BUILD:
        return run->judge(run->context, MILESTONE_BUILD, state);
    case EFFECT_LEAVE:
    case EFFECT_DISMANTLE:
        return run->judge(run->context, MILESTONE_LEAVE, state);
    default:
        return VERDICT_GO_ON;
    }
}

static enum verdict follow_way(struct run *run, struct machine_state *state)
{
    uint64_t *address = &state->registers.values[run->roles.pc];
    enum verdict verdict = VERDICT_GO_ON;
    while (verdict == VERDICT_GO_ON && run->steps++ < MOST_STEPS &&
           *address < run->point->blob->end) {
        struct known_effect *known = find_effect(run, *address);
        if (!known || known->effects->kind == EFFECT_TRAP)
            break;
        if (known->run == run->jvm->emulator->runs)
            return run->judge(run->context, MILESTONE_LOOP, state);
        known->run = run->jvm->emulator->runs;
        const struct effect *effect = known->effects;
        struct operand target = find_target(effect, state);
        bool stays = is_in_blob(run, target);
        bool is_jump = effect->kind == EFFECT_JUMP || effect->kind == EFFECT_FAR_JUMP;
        *address += effect->size;
        if (effect->kind == EFFECT_RETURN)
            return run->judge(run->context, MILESTONE_RETURN, state);
        if (is_jump && !stays)
            return judge_jump(run, target, state);
        if (is_jump)
            *address = target.number;
        if (effect->kind == EFFECT_BRANCH && stays)
            add_fork(run, state, target.number);
        verdict = judge_in_passing(run, effect->kind, state);
        for (size_t i = 0; i < known->count; i++)
            apply(run, &known->effects[i], state);
        if (verdict == VERDICT_GO_ON && ++state->calm_steps == CALM_STEPS)
            verdict = run->judge(run->context, MILESTONE_CALM, state);
    }
    return verdict;
}

static bool prepare(struct hotspot *jvm)
{
    if (!jvm->emulator && !(jvm->emulator = calloc(1, sizeof(*jvm->emulator))))
        return false;
    struct emulator *emulator = jvm->emulator;
    if (emulator->effects.count > MOST_KNOWN) {
        map_deinit(&emulator->effects);
        arena_deinit(&emulator->arena);
    }
    emulator->runs++;
    return emulator->disassembler ||
           !error_consume(disassembler_create(target_arch(jvm->target), &emulator->disassembler));
}

bool emulator_run(struct hotspot *jvm, const struct code_point *point,
                  const struct physical_frame *frame, milestone_judge *judge, void *context)
{
    if (!prepare(jvm))
        return false;
    struct run run = {
        .jvm = jvm, .roles = jvm->roles, .point = point, .judge = judge, .context = context};
    struct machine_state state = {.registers = frame->registers};
    // The frame's own call has overwritten the link register.
    state.registers.known &= ~((uint64_t)frame->is_return_address << run.roles.link);
    registers_set(&state.registers, run.roles.pc, frame->address);
    enum verdict verdict = follow_way(&run, &state);
    while (verdict == VERDICT_GO_ON && run.fork_count > 0) {
        state = jvm->emulator->forks[--run.fork_count];
        verdict = follow_way(&run, &state);
    }
    return verdict == VERDICT_ACCEPT;
}
