// This file follows addresses through the registers of a function. One is made by `adr`, by `adrp`
// for its page and a later instruction for the rest, or by a load from the global offset table.
// A register is known at an instruction only if every path to there agrees about it. The paths are
// those of the branches; the unwinder's to a landing pad are not seen.

#include "core/arch/arm64/effects.h"
#include "core/arch/arm64/parts.h"

enum {
    GENERAL_REGISTERS = ARM64_SP,
    ARGUMENTS = 0xff,
    LOST_IN_CALLS = ((1 << ARM64_X19) - 1) | 1 << ARM64_LR,
    LOWEST_ADDRESS = 64 * 1024, // The table also has small numbers, the offsets of threads' data.
};

struct content {
    uint64_t address; // It is 0 if it is unknown.
    bool is_page;
    uint32_t maker; // This is the index of the instruction that gave it to the register.
};

struct state {
    bool is_reached;
    struct content registers[GENERAL_REGISTERS + 1]; // The last is sp or xzr, and never known.
};

struct step {
    uint32_t word;
    struct state *joined; // The paths that branch here have this in common. It is NULL if none do.
    bool is_base;
    bool is_operand;
};

struct flow {
    instructions *code;
    struct step *steps;
    constant_reader *read;
    void *context;
    bool has_table;
    bool has_changed;
    bool is_settled; // The last sweep has this set, and writes down what it finds.
};

// The result is the number of instructions unless it branches to one of them.
static size_t destination_of(const instructions *code, const struct instruction *instruction)
{
    uint64_t index = (instruction->target - code->items->address) / ARM64_INSTRUCTION_SIZE;
    return instruction->is_branch && !instruction->is_call ? min_u64(index, code->count)
                                                           : code->count;
}

// A tail call jumps through a register that was copied, or loaded from a fixed place. Any other
// such jump may be a switch's.
static bool jumps_by_table(const struct flow *flow, size_t index)
{
    if (!flow->code->items[index].is_jump || flow->code->items[index].target)
        return false;
    uint32_t through = 1U << arm64_register_at(flow->steps[index].word, FIELD_BASE);
    while (index-- > 0 && !flow->code->items[index].is_branch) {
        struct arm64_effect effect = arm64_effect_of(flow->steps[index].word);
        if (effect.written & through)
            return effect.kind != EFFECT_COPY && effect.kind != EFFECT_ACCESS;
    }
    return false;
}

static bool join(struct state *into, const struct state *from)
{
    bool has_changed = from->is_reached && !into->is_reached;
    if (has_changed)
        *into = *from;
    for (size_t i = 0; from->is_reached && i < GENERAL_REGISTERS; i++) {
        struct content *own = &into->registers[i];
        const struct content *other = &from->registers[i];
        if (own->address && (own->address != other->address || own->is_page != other->is_page)) {
            *own = (struct content){0};
            has_changed = true;
        }
    }
    return has_changed;
}

// The result is the address that the instruction leaves in its first register. `accessed` gets the
// one that it reads or writes instead.
static struct content evaluate(const struct flow *flow, size_t index, struct arm64_effect effect,
                               const struct state *state, uint64_t *accessed)
{
    const struct instruction *instruction = &flow->code->items[index];
    uint32_t word = flow->steps[index].word;
    uint64_t source = state->registers[effect.source].address;
    struct content made = {.maker = (uint32_t)index};
    if (effect.kind == EFFECT_RELATIVE) {
        made.is_page = word >> 31;
        made.address = arm64_relative_address(word, instruction->address);
    } else if (effect.kind == EFFECT_COPY) {
        made.is_page = state->registers[effect.source].is_page;
        made.address = source;
    } else if (effect.kind == EFFECT_ADD && source) {
        made.address = source + effect.addend;
    } else if (effect.kind == EFFECT_ACCESS && source) {
        uint64_t place = source + (uint64_t)instruction->displacement;
        uint64_t entry = effect.loads_word ? flow->read(flow->context, place) : 0;
        made.address = entry >= LOWEST_ADDRESS ? entry : 0;
        *accessed = made.address ? 0 : place;
    }
    return made;
}

static void note_uses(struct flow *flow, const struct state *state, uint32_t operands)
{
    for (size_t i = 0; i < GENERAL_REGISTERS; i++) {
        if (operands >> i & 1 && state->registers[i].address)
            flow->steps[state->registers[i].maker].is_operand = true;
    }
}

static void run(struct flow *flow, size_t index, struct state *state)
{
    struct instruction *instruction = &flow->code->items[index];
    struct arm64_effect effect = arm64_effect_of(flow->steps[index].word);
    uint64_t accessed = 0;
    struct content made = evaluate(flow, index, effect, state, &accessed);
    if (instruction->is_call)
        effect.written |= LOST_IN_CALLS;
    if (flow->is_settled) {
        bool leaves =
            instruction->is_call ||
            (instruction->is_jump && destination_of(flow->code, instruction) == flow->code->count);
        note_uses(flow, state, effect.operands | (leaves ? ARGUMENTS : instruction->is_return));
        if (accessed)
            flow->steps[state->registers[effect.source].maker].is_base = true;
        if (accessed || (made.address && !made.is_page)) {
            instruction->target = accessed ? accessed : made.address;
            instruction->access_size = accessed ? instruction->access_size : 0;
            instruction->displacement = 0;
        }
    }
    for (size_t i = 0; i < GENERAL_REGISTERS; i++) {
        if (effect.written >> i & 1)
            state->registers[i] = (struct content){0};
    }
    // A table may lead to any instruction, with any address in a register. A page is still sure,
    // because the instruction that completes it was compiled for one symbol.
    unsigned first = arm64_register_at(flow->steps[index].word, FIELD_FIRST);
    if (made.address && first != ARM64_SP && (made.is_page || !flow->has_table))
        state->registers[first] = made;
}

static void sweep(struct flow *flow)
{
    struct state state = {.is_reached = true};
    bool follows_end = false;
    flow->has_changed = false;
    for (size_t i = 0; i < flow->code->count; i++) {
        const struct instruction *instruction = &flow->code->items[i];
        struct step *step = &flow->steps[i];
        // Unless it is padding, code that no branch leads to is entered in some other way.
        if (step->joined)
            join(&state, step->joined);
        else if (follows_end && !string_equal(instruction->text, "nop"))
            state.is_reached = true;
        follows_end = instruction->is_jump || instruction->is_return ||
                      (follows_end && !step->joined && !state.is_reached);
        if (!state.is_reached)
            continue;
        run(flow, i, &state);
        size_t next = destination_of(flow->code, instruction);
        if (next < flow->code->count)
            flow->has_changed |= join(flow->steps[next].joined, &state);
        if (follows_end)
            state = (struct state){0};
    }
}

struct error *arm64_resolve_addresses(instructions *code, struct bytes bytes, constant_reader *read,
                                      void *context)
{
    AUTO_FREE struct step *steps = ALLOCATED(calloc(code->count + 1, sizeof(*steps)));
    struct flow flow = {.code = code, .steps = steps, .read = read, .context = context};
    size_t branches = 0;
    for (size_t i = 0; i < code->count; i++) {
        steps[i].word = load_u32(bytes.data + i * ARM64_INSTRUCTION_SIZE);
        flow.has_table |= jumps_by_table(&flow, i);
        branches += code->items[i].is_branch;
    }
    AUTO_FREE struct state *states = ALLOCATED(calloc(branches + 1, sizeof(*states)));
    vector_each (instruction, code) {
        if (instruction->is_branch)
            steps[destination_of(code, instruction)].joined = &states[--branches];
    }
    do
        sweep(&flow);
    while (flow.has_changed);
    flow.is_settled = true;
    sweep(&flow);
    for (size_t i = 0; i < code->count; i++)
        code->items[i].is_base = code->items[i].target && steps[i].is_base && !steps[i].is_operand;
    return NULL;
}
