#include "runtimes/dotnet/nativeaot/vm/processor.h"

#include "runtimes/dotnet/nativeaot/arm64/frames.h"
#include "runtimes/dotnet/nativeaot/arm64/words.h"

static struct error *follows_call(struct module *module, uint64_t start, uint64_t address,
                                  bool *follows)
{
    (void)start;
    *follows = word_is_call(word_at(module, address - ARM64_INSTRUCTION_SIZE));
    return NULL;
}

// It has `mov x8, x0` first, and `str w9, [x8]` and `ret` last. Between them come the two
// instructions of the address, and `mov w9, #8192` before or after those.
static uint64_t find_crash_getter(const struct module_section *code)
{
    static const uint32_t sets_size = 0x52840009;
    uint32_t words[6];
    for (size_t at = 0; at + sizeof(words) <= code->bytes.size; at += sizeof(*words)) {
        memcpy(words, code->bytes.data + at, sizeof(words));
        if (words[0] == 0xaa0003e8 && (words[1] == sets_size || words[3] == sets_size) &&
            words[4] == 0xb9000109 && word_is_return(words[5]))
            return code->range.start + at;
    }
    return 0;
}

static struct error *skip_unboxing(struct nativeaot *aot, uint64_t *address)
{
    uint32_t stub[2];
    struct addition addition;
    TRY(target_read(aot->target, *address, sizeof(stub), stub));
    if (word_is_addition(stub[0], &addition) && addition.result == ARM64_X0 &&
        addition.source == ARM64_X0 && addition.amount == sizeof(uint64_t) && word_is_jump(stub[1]))
        *address = word_branch_target(stub[1], *address + sizeof(*stub));
    return NULL;
}

const struct aot_processor aot_on_arm64 = {
    .context_registers = {ARM64_FP, ARM64_LR, MOST_REGISTERS, MOST_REGISTERS, 19, 20, 21, 22, 23,
                          24, 25, 26, 27, 28, ARM64_SP, ARM64_PC},
    .context_words = 16,
    .follows_call = follows_call,
    .find_crash_getter = find_crash_getter,
    .skip_unboxing = skip_unboxing,
    .unwind = arm64_frame_unwind,
};
