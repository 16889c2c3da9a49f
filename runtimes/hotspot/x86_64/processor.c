#include "runtimes/hotspot/x86_64/processor.h"

#include "runtimes/hotspot/x86_64/parts.h"

// The JVM's code calls an address that is relative to it, or one that is in a register.
static bool follows_call(struct hotspot *jvm, uint64_t address)
{
    enum {
        RELATIVE = 0xe8,
        INDIRECT = 0xff,
        THROUGH_REGISTER = 0xd0,
        REGISTER_MASK = 7,
    };
    uint8_t code[1 + sizeof(int32_t)] = {0};
    target_read_some(jvm->target, address - sizeof(code), sizeof(code), code);
    return code[0] == RELATIVE || (code[sizeof(code) - 2] == INDIRECT &&
                                   (code[sizeof(code) - 1] & ~REGISTER_MASK) == THROUGH_REGISTER);
}

// JDK 8 polls for a safepoint by reading a page, and JDK 11 first takes that page from its thread.
static bool is_poll_before_return(const char *code)
{
    static const struct {
        const char *start;
        size_t size;
    } polls[] = {{"\x85\x05", 6}, {"\x49\xba", 13}, {"\x4d\x8b\x97", 10}, {"\x41\x85\x02", 3}};
    array_each (poll, polls) {
        if (string_starts_with(code, poll->start) && code[poll->size] == '\xc3')
            return true;
    }
    return false;
}

// An epilogue frees the frame, pops the frame pointer, checks for a safepoint, and returns. This
// says whether the frame has been freed.
static bool is_in_epilogue(struct hotspot *jvm, uint64_t address)
{
    static const char pop[] = "\x5d";
    static const char check[] = "\x49\x3b";
    static const char branch[] = "\x0f\x87";
    static const char leave[] = "\xc3";
    enum {
        BRANCH_SIZE = 6,
        LONGEST_POLL = 13,
        // The byte after the check's opcode names its operands.
        OPERANDS_MASK = 0x3f,
        RSP_AND_THREAD = 0x27,
    };
    char code[LONGEST_POLL + 2] = {0};
    target_read_some(jvm->target, address, sizeof(code) - 1, code);
    bool is_check =
        string_starts_with(code, check) && (code[strlen(check)] & OPERANDS_MASK) == RSP_AND_THREAD;
    return string_starts_with(code, pop) || is_check || string_starts_with(code, leave) ||
           (string_starts_with(code, branch) && code[BRANCH_SIZE] == *leave) ||
           is_poll_before_return(code);
}

// The table has each case's distance from the table.
static uint64_t find_case(struct hotspot *jvm, const instructions *code, uint32_t number)
{
    uint64_t table = first_address_taken(code, 0);
    int32_t offset;
    return table && !error_consume(target_read(jvm->target, table + number * sizeof(offset),
                                               sizeof(offset), &offset))
               ? table + (uint64_t)offset
               : 0;
}

const struct jvm_processor jvm_x86_64 = {
    .name = "x86-64",
    .newest_version = 27,
    .frame_words =
        {
            [FRAME_CALLER_STACK] = -1,
            [FRAME_LAST_OPERAND] = -2,
            [FRAME_METHOD] = -3,
            [FRAME_MIRROR] = -4,
            [FRAME_FIRST_LOCAL] = -7,
            [FRAME_INSTRUCTION] = -8,
            [FRAME_LAST_MONITOR] = -9,
        },
    .instruction_register = X86_64_R13,
    .frame_pointer_location = 10,
    .kept_registers = {X86_64_R13},
    .kept_count = 1,
    .z_colours_overlap = true,
    .follows_call = follows_call,
    .is_in_epilogue = is_in_epilogue,
    .decode = jvm_x86_64_decode,
    .follow_code = jvm_x86_64_follow_code,
    .find_case = find_case,
};
