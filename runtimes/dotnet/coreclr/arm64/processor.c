// This file has the table for Linux on arm64.

#include "runtimes/dotnet/coreclr/arm64/unwind.h"
#include "runtimes/dotnet/coreclr/arm64/unwind_data.h"
#include "runtimes/dotnet/coreclr/vm/image.h"

static struct error *find_caller(struct coreclr *clr, uint64_t base,
                                 struct runtime_function function,
                                 const struct physical_frame *frame, struct caller *caller)
{
    return arm64_find_caller(image_memory(clr), base, function, frame, caller);
}

// A precode loads its MethodDesc into x12, from beside the pointers that it jumps through. Before
// that it has only such loads, a jump by x11, and a barrier.
static struct error *read_precode(struct coreclr *clr, uint64_t address, uint64_t *method)
{
    enum {
        MOST_INSTRUCTIONS = 4,
        LOAD_LITERAL = 0x58000000,
        REGISTER_BITS = 5,
        DISTANCE_BITS = 19,
        METHOD_REGISTER = 12,
    };
    const uint32_t load_mask = 0xff000000;
    const uint32_t jump = 0xd61f0160;
    const uint32_t barrier = 0xd50339bf;
    uint32_t code[MOST_INSTRUCTIONS];
    TRY(target_read(clr->target, address, sizeof(code), code));
    for (size_t i = 0; i < ARRAY_SIZE(code); i++) {
        bool is_load = (code[i] & load_mask) == LOAD_LITERAL;
        uint64_t distance = (uint64_t)sign_extend(code[i] >> REGISTER_BITS, DISTANCE_BITS);
        if (is_load && zero_extend(code[i], REGISTER_BITS) == METHOD_REGISTER)
            return target_read_word(clr->target, address + (i + distance) * sizeof(*code), method);
        if (!is_load && code[i] != jump && code[i] != barrier)
            break;
    }
    return NULL;
}

// Both kinds of Frame have their pointers in the order of the registers, from x19 on.
#define SAVED(number)                                                                              \
    {                                                                                              \
        number, (number)-ARM64_X19, 0                                                              \
    }

static const struct saved_register saved_registers[] = {
    SAVED(19), SAVED(20), SAVED(21), SAVED(22), SAVED(23), SAVED(24),
    SAVED(25), SAVED(26), SAVED(27), SAVED(28), SAVED(29),
};

const struct clr_processor clr_on_arm64 = {
    .name = "arm64",
    .oldest_version = CLR_OLDEST_IN_TABLES,
    .newest_known = CLR_NEWEST_KNOWN_ON_ARM64,
    .entry_size = sizeof(struct arm64_function_entry),
    .read_function = arm64_read_function,
    .find_gc_info = arm64_find_gc_info,
    .continues_a_loop = arm64_continues_a_loop,
    .find_caller = find_caller,
    .read_precode = read_precode,
    .saved_registers = saved_registers,
    .saved_register_count = ARRAY_SIZE(saved_registers),
    .helper_mark_size = sizeof(uint32_t),
    .ambient_stack_pointer = 34,
    .first_vector = ARM64_V0,
};
