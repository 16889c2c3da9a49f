#include "runtimes/dotnet/stack/encodings.h"

enum {
    FIRST_WITHOUT_RETURN_KINDS = 10,
    NEWEST_KNOWN = 11,
};

static const struct processor_encoding x86_64 = {
    .registers = register_numbers,
    .register_count = ARRAY_SIZE(register_numbers),
    .usual_frame_register = 5,
    .instruction_unit = 1,
    .editable_sizes = 1,
    .frame_register_width = 3,
    .safepoint_count_width = 2,
    .register_count_width = 2,
};

static const unsigned arm64_registers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                           11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                           22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

static const struct processor_encoding arm64 = {
    .registers = arm64_registers,
    .register_count = ARRAY_SIZE(arm64_registers),
    .usual_frame_register = ARM64_FP,
    .instruction_unit = ARM64_INSTRUCTION_SIZE,
    .editable_sizes = 2,
    .frame_register_width = 2,
    .safepoint_count_width = 3,
    .register_count_width = 3,
};

// Versions 2 and 3 of the format are the older ones. Versions 4 and 5 differ only on 32-bit x86.
#define OLDER_FORMAT(ENCODING)                                                                     \
    {                                                                                              \
        .encoding = (ENCODING), .slim_return_bits = 2, .fat_return_bits = 4,                       \
        .has_parent_slot = true, .call_bias = 1, .offset_unit = 1                                  \
    }

static const struct {
    unsigned oldest_known;
    struct gc_info_format older;
    struct gc_info_format newer;
} processors[] = {
    [TARGET_X86_64] = {6, OLDER_FORMAT(&x86_64), {&x86_64, .offset_unit = 1}},
    [TARGET_ARM64] = {8, OLDER_FORMAT(&arm64), {&arm64, .offset_unit = ARM64_INSTRUCTION_SIZE}},
};

const struct processor_encoding *processor_encoding_of(const struct target *target)
{
    return processors[target_processor(target)].newer.encoding;
}

unsigned processor_register(const struct processor_encoding *encoding, uint64_t own_number)
{
    return own_number < encoding->register_count ? encoding->registers[own_number] : MOST_REGISTERS;
}

const struct gc_info_format *gc_info_format_of(const struct target *target, unsigned dotnet_version)
{
    enum target_processor processor = target_processor(target);
    if (dotnet_version < processors[processor].oldest_known || dotnet_version > NEWEST_KNOWN)
        return NULL;
    return dotnet_version < FIRST_WITHOUT_RETURN_KINDS ? &processors[processor].older
                                                       : &processors[processor].newer;
}
