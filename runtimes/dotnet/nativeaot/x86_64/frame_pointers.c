#include "runtimes/dotnet/nativeaot/x86_64/frame_pointers.h"

#include <inttypes.h>

enum {
    MOST_INSTRUCTIONS = 1024
};

enum frame_state {
    FRAME_SET_UP,
    FRAME_POINTER_PUSHED,
    NO_FRAME, // The function is before the prologue, or after the epilogue.
};

static bool tells_state(const struct instruction *next, enum frame_state *state)
{
    bool is_indirect_jump = next->is_jump && (!next->target || next->access_size);
    bool has_none = next->is_return || string_equal(next->text, "push rbp");
    bool has_pushed = string_equal(next->text, "mov rbp, rsp");
    if (has_none)
        *state = NO_FRAME;
    else
        *state = has_pushed ? FRAME_POINTER_PUSHED : FRAME_SET_UP;
    return has_none || has_pushed || next->is_call || is_indirect_jump ||
           string_equal(next->text, "pop rbp");
}

// What a stopped function will do next says how far it has come. Any path through its code will do,
// but all branches are tried, since only one of them may leave a loop.
static struct error *find_state(const struct nativeaot *aot, uint64_t start,
                                enum frame_state *state)
{
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    AUTO_MAP struct map seen = {0};
    AUTO_VECTOR VECTOR(uint64_t) ways = {0};
    TRY(disassembler_create(target_arch(aot->target), &disassembler));
    TRY(vector_push(&ways, start));
    while (ways.count > 0 && seen.count < MOST_INSTRUCTIONS) {
        uint64_t address = ways.items[--ways.count];
        struct bytes code = module_constant_bytes(aot->module, address);
        struct instruction next;
        if (map_get(&seen, address) || !disassembler_decode(disassembler, code, address, &next))
            continue;
        if (tells_state(&next, state))
            return NULL;
        TRY(map_put(&seen, address, aot->module));
        if (next.is_branch && next.target)
            TRY(vector_push(&ways, next.target));
        if (!next.is_jump)
            TRY(vector_push(&ways, address + next.size));
    }
    return error_create(ERROR_NOT_FOUND, "the frame at 0x%" PRIx64 " needs the debug file", start);
}

struct error *frame_pointer_unwind(struct nativeaot *aot, const struct physical_frame *frame,
                                   struct caller *caller, bool *stepped)
{
    struct module *module = aot->module;
    struct function_extent extent;
    uint64_t inside = frame->address - frame->is_return_address;
    if (!module_contains(module, inside) || module_has_debug_file(module) ||
        error_consume(module_require_binary(module)) ||
        !registers_have(&frame->registers, X86_64_RBP) ||
        !error_consume(module_function_at(module, inside, &extent)))
        return NULL;
    enum frame_state state = FRAME_SET_UP;
    if (!frame->is_return_address)
        TRY(find_state(aot, inside, &state));

    uint64_t frame_pointer = frame->registers.values[X86_64_RBP];
    uint64_t top = state == FRAME_SET_UP ? frame_pointer : frame->registers.values[X86_64_RSP];
    uint64_t return_address;
    if (state != NO_FRAME) {
        TRY(target_read_word(aot->target, top, &frame_pointer));
        top += sizeof(top);
    }
    TRY(target_read_word(aot->target, top, &return_address));
    *caller = (struct caller){.frame_address = top + sizeof(top)};
    registers_set(&caller->registers, X86_64_RIP, return_address);
    registers_set(&caller->registers, X86_64_RSP, caller->frame_address);
    registers_set(&caller->registers, X86_64_RBP, frame_pointer);
    *stepped = true;
    return NULL;
}
