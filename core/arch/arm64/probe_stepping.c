// This file says how a thread gets past a probe on arm64. Two things cannot be stepped over. A step
// over a system call ends in SIGTRAP, even if nobody traces the thread. And any stop between an
// exclusive load and its store makes that fail, so that its loop would never end.

#include "core/arch/arm64/parts.h"

enum {
    SOFTWARE_STEP = 1 << 21, // This is a bit of pstate.
    STEP = ARM64_INSTRUCTION_SIZE,
    LONGEST_LOOP = 16 * STEP,
    IS_LOAD = 1 << 22,
};

static bool is_step_pending(const struct registers *registers)
{
    return registers->values[ARM64_PSTATE] & SOFTWARE_STEP;
}

static uint32_t word_at(struct target *target, uint64_t address)
{
    uint32_t word;
    return error_consume(target_read(target, address, sizeof(word), &word)) ? 0 : word;
}

static bool is_exclusive(uint32_t word)
{
    bool is_pair = (word & 0xbfa00000) == 0x88200000;
    return is_pair || (word & 0x3fa00000) == 0x08000000;
}

// This gives the exclusive load whose store the address does not pass, or else 0.
static uint64_t find_exclusive_load(struct target *target, uint64_t address)
{
    for (uint64_t at = address; address - at < LONGEST_LOOP; at -= STEP) {
        uint32_t word = word_at(target, at);
        if (is_exclusive(word) && (word & IS_LOAD || at < address))
            return word & IS_LOAD ? at : 0;
    }
    return 0;
}

static bool can_step(struct target *target, uint64_t address)
{
    return address % STEP == 0 && word_at(target, address) != ARM64_SYSTEM_CALL &&
           !find_exclusive_load(target, address);
}

static uint64_t skip_system_calls(struct target *target, uint64_t address)
{
    while (word_at(target, address) == ARM64_SYSTEM_CALL)
        address += STEP;
    return address;
}

// This gives where b.cond, cbz, cbnz, tbz or tbnz leads, and 0 for any other instruction.
static uint64_t conditional_target(uint32_t word, uint64_t address)
{
    bool is_far = (word & 0xff000010) == 0x54000000 || (word & 0x7e000000) == 0x34000000;
    bool is_near = (word & 0x7e000000) == 0x36000000;
    return is_far || is_near ? address + (uint64_t)sign_extend(word >> 5, is_far ? 19 : 14) * STEP
                             : 0;
}

// The branch after an exclusive store either retries it, or leaves the loop.
static struct landings find_landings(struct target *target, uint64_t address)
{
    uint32_t word = word_at(target, address);
    uint64_t next = address + STEP;
    uint64_t load = is_exclusive(word) ? find_exclusive_load(target, address) : 0;
    if (!load)
        return (struct landings){.made = skip_system_calls(target, next)};
    uint64_t store = address;
    while (store - load < LONGEST_LOOP && (!is_exclusive(word) || word & IS_LOAD))
        word = word_at(target, store += STEP);
    struct landings landings = {store + 2 * STEP, true, 0};
    uint32_t branch = word_at(target, store + STEP);
    bool leaves_if_stored = (branch & 0x7f000000) == 0x34000000;
    if (leaves_if_stored)
        landings.made = conditional_target(branch, store + STEP);
    for (uint64_t at = load; at < store; at += STEP) {
        uint64_t exit = conditional_target(word_at(target, at), at);
        if (exit && (exit < load || exit > store + STEP) && exit != landings.made)
            landings.given_up = skip_system_calls(target, exit);
    }
    landings.made = skip_system_calls(target, landings.made);
    return landings;
}

const struct probe_stepping arm64_probe_stepping = {is_step_pending, can_step, find_landings};
