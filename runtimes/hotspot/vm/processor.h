// A struct jvm_processor has what differs in HotSpot from one processor to another. Each has a
// folder of its own, and plugin.c chooses among them.
#pragma once

#include "core/plugin.h"

struct effect;
struct hotspot;
struct link_search;

// These are the words of an interpreted frame that lie at fixed distances from its frame pointer.
enum frame_part {
    FRAME_CALLER_STACK,
    FRAME_LAST_OPERAND, // It is 0 unless the frame is calling Java.
    FRAME_METHOD,
    FRAME_MIRROR,
    FRAME_FIRST_LOCAL,
    FRAME_INSTRUCTION, // It is the frame's place as of its latest call.
    FRAME_LAST_MONITOR,
    FRAME_PARTS,
};

enum {
    MOST_KEPT_REGISTERS = 2
};

struct jvm_processor {
    const char *name;
    unsigned oldest_version; // Any older one is refused.
    unsigned newest_version; // Any newer one counts as unknown.

    int8_t frame_words[FRAME_PARTS];
    unsigned instruction_register;   // The interpreter has a running frame's place here.
    unsigned frame_pointer_location; // Oop maps and scopes know the frame pointer by this number.

    // An entry of the interpreter that has no frame keeps what it needs to return in these
    // registers, while it calls a stub.
    unsigned kept_registers[MOST_KEPT_REGISTERS];
    size_t kept_count;

    // Generational ZGC stores these bits of a colour inverted. Where `z_colours_overlap`, an
    // address begins just above the remapped bit that is set, and elsewhere above the whole colour.
    uint64_t z_inverted_bits;
    bool z_colours_overlap;

    // This says whether the bytes before the address are those of a call.
    bool (*follows_call)(struct hotspot *jvm, uint64_t address);

    // This says whether a compiled method has freed its frame, and is about to return.
    bool (*is_in_epilogue)(struct hotspot *jvm, uint64_t address);

    // This fills in from one to MOST_EFFECTS effects of an instruction, and returns their number.
    size_t (*decode)(struct hotspot *jvm, struct disassembler *disassembler, uint64_t address,
                     struct effect *effects);

    // This finds a frame's link by running its code. The result is false if that shows none, or if
    // the frame is known to be whole.
    bool (*follow_code)(struct link_search *search);

    // The code is a function of the JVM's that is one `switch`, with a table. This gives the
    // address of a case, or 0.
    uint64_t (*find_case)(struct hotspot *jvm, const instructions *code, uint32_t number);
};

// The result is the first address of data that the code takes from `from` on, or 0 if the code
// returns first.
static inline uint64_t first_address_taken(const instructions *code, uint64_t from)
{
    vector_each (each, code) {
        if (each->address < from)
            continue;
        if (each->is_return)
            break;
        if (each->target && !each->is_branch)
            return each->target;
    }
    return 0;
}
