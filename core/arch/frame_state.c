#include "core/arch/frame_state.h"

void frame_state_forget(struct frame_state *state, uint64_t registers)
{
    state->registers.known &= ~registers;
}

static void assign(struct frame_state *state, unsigned number, bool is_known, uint64_t value)
{
    frame_state_forget(state, UINT64_C(1) << number);
    if (is_known)
        registers_set(&state->registers, number, value);
}

void frame_state_add(struct frame_state *state, unsigned number, unsigned source, uint64_t addend)
{
    assign(state, number, registers_have(&state->registers, source),
           state->registers.values[source] + addend);
}

// The result is the number of slots if there is none at the address.
static size_t find_slot(const struct frame_state *state, uint64_t address)
{
    size_t i = 0;
    while (i < state->slot_count && state->slots[i].address != address)
        i++;
    return i;
}

// A function saves its caller's registers first, so what no longer fits is its own.
void frame_state_store(struct frame_state *state, unsigned number, unsigned sp, uint64_t offset)
{
    uint64_t address = state->registers.values[sp] + offset;
    size_t place = find_slot(state, address);
    if (!registers_have(&state->registers, sp) || place == MOST_SAVED_SLOTS)
        return;
    state->slot_count += place == state->slot_count;
    state->slots[place] = (struct saved_slot){address, state->registers.values[number],
                                              registers_have(&state->registers, number)};
}

void frame_state_load(struct frame_state *state, unsigned number, unsigned sp, uint64_t offset)
{
    struct saved_slot slot = {.address = state->registers.values[sp] + offset};
    size_t place = find_slot(state, slot.address);
    if (place < state->slot_count) {
        slot = state->slots[place];
        // The function may have saved this register only on the path that is being followed.
        state->slots[place].is_known = false;
    } else if (state->memory) {
        slot.is_known = target_read_some(state->memory, slot.address, sizeof(slot.value),
                                         &slot.value) == sizeof(slot.value);
    }
    assign(state, number, slot.is_known && registers_have(&state->registers, sp), slot.value);
}
