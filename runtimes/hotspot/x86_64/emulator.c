#include "runtimes/hotspot/x86_64/emulator.h"

#include "runtimes/hotspot/x86_64/effects.h"

enum {
    MOST_STEPS = 1 << 14, // The unrolled stubs of ciphers and digests are thousands long.
    MOST_FORKS = 24,
    MOST_EFFECTS = 1 << 17,
    CALM_STEPS = 48, // A slow path restores all the registers that it has saved in fewer.
    SLOT = 8,
};

// Decoding takes a hundred times as long as emulating, so effects are kept.
struct known_effect {
    struct effect effect;
    uint64_t serial; // It is as in struct code_point.
    uint64_t run;    // This run was the last to pass it.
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
    uint8_t code[LONGEST_INSTRUCTION];
    size_t size = target_read_some(run->jvm->target, address, sizeof(code), code);
    known->effect = effect_decode(emulator->disassembler, (struct bytes){code, size}, address);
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

// Only the stack is as it was when a sample was taken. Compiled code has other uses for rbp.
static bool is_on_stack(const struct machine_state *state, struct operand operand)
{
    const struct registers *registers = &state->registers;
    return registers_have(registers, operand.base) &&
           (operand.base == X86_64_RSP ||
            (operand.base == X86_64_RBP &&
             registers->values[X86_64_RBP] - registers->values[X86_64_RSP] < MIB));
}

static struct value_or_none read_operand(const struct run *run, const struct machine_state *state,
                                         struct operand operand)
{
    struct value_or_none value = {operand.number, operand.kind == OPERAND_NUMBER};
    if (operand.kind == OPERAND_REGISTER)
        return register_plus(state, operand.base, 0);
    if (operand.kind == OPERAND_MEMORY && is_on_stack(state, operand))
        value.is_known = machine_load(
            run->jvm, state, register_plus(state, operand.base, operand.number).word, &value.word);
    return value;
}

static void set_register(struct machine_state *state, unsigned number, struct value_or_none value)
{
    registers_set(&state->registers, number, value.word);
    state->registers.known &= ~((uint64_t)!value.is_known << number);
    state->calm_steps = number == X86_64_RSP ? 0 : state->calm_steps;
}

// A way that has stored too much loses its stack pointer.
static void write_operand(struct machine_state *state, struct operand operand,
                          struct value_or_none value)
{
    if (operand.kind == OPERAND_REGISTER)
        set_register(state, operand.base, value);
    if (operand.kind != OPERAND_MEMORY || !is_on_stack(state, operand))
        return;
    uint64_t address = register_plus(state, operand.base, operand.number).word;
    size_t index = 0;
    while (index < state->store_count && state->stores[index].address != address)
        index++;
    if (index == MOST_STORES) {
        set_register(state, X86_64_RSP, (struct value_or_none){0});
        return;
    }
    state->stores[index] = (struct stack_store){address, value.word, value.is_known};
    state->store_count += index == state->store_count;
}

static const struct operand top_of_stack = {OPERAND_MEMORY, X86_64_RSP, 0};

static void pop(const struct run *run, struct machine_state *state, struct operand destination)
{
    struct value_or_none value = read_operand(run, state, top_of_stack);
    set_register(state, X86_64_RSP, register_plus(state, X86_64_RSP, SLOT));
    write_operand(state, destination, value);
}

static void apply(const struct run *run, const struct effect *effect, struct machine_state *state)
{
    struct operand destination = effect->destination;
    struct value_or_none value = {0};
    switch (effect->kind) {
    case EFFECT_MOVE:
        write_operand(state, destination, read_operand(run, state, effect->source));
        break;
    case EFFECT_ADDRESS:
        if (effect->source.kind == OPERAND_MEMORY)
            value = register_plus(state, effect->source.base, effect->source.number);
        write_operand(state, destination, value);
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
        write_operand(state, destination, value);
        break;
    }
    case EFFECT_PUSH:
        value = read_operand(run, state, destination);
        set_register(state, X86_64_RSP, register_plus(state, X86_64_RSP, -(uint64_t)SLOT));
        write_operand(state, top_of_stack, value);
        break;
    case EFFECT_POP:
        pop(run, state, destination);
        break;
    case EFFECT_LEAVE:
        set_register(state, X86_64_RSP, register_plus(state, X86_64_RBP, 0));
        pop(run, state, (struct operand){OPERAND_REGISTER, X86_64_RBP, 0});
        break;
    case EFFECT_CALL:
        state->registers.known &= target_callee_saved(run->jvm->target) |
                                  UINT64_C(1) << X86_64_RSP | UINT64_C(1) << X86_64_RIP;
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
    set_register(state, X86_64_RIP, register_plus(state, target.base, 0));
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
    fork->registers.values[X86_64_RIP] = address;
    run->fork_count += run->fork_count < MOST_FORKS;
}

static enum verdict follow_way(struct run *run, struct machine_state *state)
{
    uint64_t *address = &state->registers.values[X86_64_RIP];
    enum verdict verdict = VERDICT_GO_ON;
    while (verdict == VERDICT_GO_ON && run->steps++ < MOST_STEPS &&
           *address < run->point->blob->end) {
        struct known_effect *known = find_effect(run, *address);
        if (!known || known->effect.kind == EFFECT_TRAP)
            break;
        if (known->run == run->jvm->emulator->runs)
            return run->judge(run->context, MILESTONE_LOOP, state);
        known->run = run->jvm->emulator->runs;
        const struct effect *effect = &known->effect;
        bool stays = is_in_blob(run, effect->destination);
        *address += effect->size;
        if (effect->kind == EFFECT_RETURN)
            return run->judge(run->context, MILESTONE_RETURN, state);
        if (effect->kind == EFFECT_JUMP && !stays)
            return judge_jump(run, effect->destination, state);
        if (effect->kind == EFFECT_JUMP)
            *address = effect->destination.number;
        if (effect->kind == EFFECT_BRANCH && stays)
            add_fork(run, state, effect->destination.number);
        if (effect->kind == EFFECT_CALL || effect->kind == EFFECT_LEAVE)
            verdict =
                run->judge(run->context,
                           effect->kind == EFFECT_CALL ? MILESTONE_CALL : MILESTONE_LEAVE, state);
        apply(run, effect, state);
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
    if (emulator->effects.count > MOST_EFFECTS) {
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
    struct run run = {.jvm = jvm, .point = point, .judge = judge, .context = context};
    struct machine_state state = {.registers = frame->registers};
    registers_set(&state.registers, X86_64_RIP, frame->address);
    enum verdict verdict = follow_way(&run, &state);
    while (verdict == VERDICT_GO_ON && run.fork_count > 0) {
        state = jvm->emulator->forks[--run.fork_count];
        verdict = follow_way(&run, &state);
    }
    return verdict == VERDICT_ACCEPT;
}
