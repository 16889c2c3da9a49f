// These are the members of jvm_arm64 that have files of their own; vm/processor.h describes them.
#pragma once

#include "runtimes/hotspot/frames/effects.h"
#include "runtimes/hotspot/frames/links.h"

size_t jvm_arm64_decode(struct hotspot *jvm, struct disassembler *disassembler, uint64_t address,
                        struct effect *effects);
bool jvm_arm64_follow_code(struct link_search *search);

// These are the registers to which HotSpot gives roles.
enum {
    ARM64_METHOD = 12,
    ARM64_OLD_CALLER_STACK =
        13,                  // The interpreter's entries have their caller's stack pointer here,
    ARM64_CALLER_STACK = 19, // and from JDK 20 on here.
    ARM64_BYTECODE = 22,
    ARM64_CONTINUATION = 23,
};

// The result is 0, which is no instruction, if the memory is missing.
static inline uint32_t arm64_instruction_at(struct hotspot *jvm, uint64_t address)
{
    uint32_t word = 0;
    target_read_some(jvm->target, address, sizeof(word), &word);
    return word;
}
