#include "runtimes/dotnet/nativeaot/arm64/frames.h"

#include <inttypes.h>

#include "runtimes/dotnet/nativeaot/arm64/returns.h"
#include "runtimes/dotnet/nativeaot/arm64/words.h"
#include "runtimes/dotnet/nativeaot/vm/functions.h"

enum {
    LONGEST_FUNCTION = 64 * 1024,
    LONGEST_PROLOGUE = 16 * ARM64_INSTRUCTION_SIZE,
    MOST_BEFORE_HANDLER = 8 * ARM64_INSTRUCTION_SIZE,
};

// This finds the last instruction before the address that sets the frame pointer. The result is
// its address, or 0.
static uint64_t find_frame_setting(struct module *module, uint64_t address, int64_t *offset)
{
    for (unsigned back = 0; back < LONGEST_FUNCTION; back += ARM64_INSTRUCTION_SIZE) {
        struct addition addition;
        if (word_is_addition(word_at(module, address - back), &addition) &&
            addition.result == ARM64_FP && addition.source == ARM64_SP) {
            *offset = addition.amount;
            return address - back;
        }
    }
    return 0;
}

static struct error *restore_saved(struct target *target, const struct transfer *transfer,
                                   uint64_t slot, struct caller *caller)
{
    for (unsigned i = 0; i < transfer->count; i++, slot += sizeof(slot)) {
        unsigned number = transfer->registers[i];
        uint64_t value;
        if (number < ARM64_X19 || number > ARM64_LR)
            continue;
        TRY(target_read_word(target, slot, &value));
        registers_set(&caller->registers, number == ARM64_LR ? ARM64_PC : number, value);
        if (number == ARM64_LR)
            caller->return_slot = slot;
    }
    return NULL;
}

// The result is how far the instruction moves the stack pointer.
static int64_t stack_change(uint32_t word)
{
    struct addition addition;
    struct transfer transfer;
    if (word_is_addition(word, &addition))
        return addition.result == ARM64_SP && addition.source == ARM64_SP ? addition.amount : 0;
    return word_is_transfer(word, &transfer) && transfer.base == ARM64_SP ? transfer.advance : 0;
}

// This serves a function that never returns. Its prologue lowers the stack pointer once, and then
// in any order sets the frame pointer and saves registers, from that upwards.
static struct error *undo_prologue(struct nativeaot *aot, const struct physical_frame *frame,
                                   struct caller *caller, bool *stepped)
{
    int64_t offset = 0;
    uint64_t setting =
        find_frame_setting(aot->module, frame->address - ARM64_INSTRUCTION_SIZE, &offset);
    uint64_t start = setting;
    while (setting - start < LONGEST_PROLOGUE && !stack_change(word_at(aot->module, start)))
        start -= ARM64_INSTRUCTION_SIZE;
    int64_t lowering = stack_change(word_at(aot->module, start));
    if (!setting || lowering >= 0)
        return NULL;
    uint64_t record = frame->registers.values[ARM64_FP];
    uint64_t top = record - (uint64_t)(offset + lowering);
    *caller = (struct caller){.registers = frame->registers, .frame_address = top};
    caller->registers.known &= target_callee_saved(aot->target);
    registers_set(&caller->registers, ARM64_SP, top);
    uint64_t end = min_u64(frame->address, start + LONGEST_PROLOGUE);
    for (uint64_t address = start; address < end; address += ARM64_INSTRUCTION_SIZE) {
        uint32_t word = word_at(aot->module, address);
        struct transfer transfer;
        if (word_is_call(word) || word_branch_target(word, address))
            break;
        if (word_is_transfer(word, &transfer) && !transfer.loads && transfer.base == ARM64_SP &&
            top + (uint64_t)transfer.offset >= record)
            TRY(restore_saved(aot->target, &transfer, top + (uint64_t)transfer.offset, caller));
        top += (uint64_t)stack_change(word);
    }
    *stepped = caller->return_slot == record + sizeof(record);
    return NULL;
}

// Such a stub loads the frame pointer of the handler's method, shortly before it calls.
static bool calls_handler(struct module *module, uint64_t return_address)
{
    for (unsigned back = ARM64_INSTRUCTION_SIZE; back <= MOST_BEFORE_HANDLER;
         back += ARM64_INSTRUCTION_SIZE) {
        uint32_t word = word_at(module, return_address - back);
        struct transfer transfer;
        if (word_is_direct_call(word) || word_is_return(word))
            break;
        if (word_is_transfer(word, &transfer) && transfer.loads && transfer.count == 1 &&
            transfer.registers[0] == ARM64_FP && transfer.base != ARM64_SP)
            return true;
    }
    return false;
}

// The stub's own frame pointer lies above the stack pointer by what its prologue goes on to take.
static struct error *leave_handler_stub(struct nativeaot *aot, const struct physical_frame *frame,
                                        struct caller *caller, bool *stepped)
{
    int64_t offset = 0;
    struct registers own = frame->registers;
    uint64_t address = find_frame_setting(aot->module, frame->address, &offset);
    for (; address && address < frame->address; address += ARM64_INSTRUCTION_SIZE)
        offset -= stack_change(word_at(aot->module, address));
    registers_set(&own, ARM64_FP, own.values[ARM64_SP] + (uint64_t)offset);
    *stepped = true;
    return module_find_caller(aot->module, frame->address - 1, &own, caller);
}

static struct error *leave_without_rules(struct nativeaot *aot, const struct physical_frame *frame,
                                         struct caller *caller, bool *stepped)
{
    enum way_out way;
    TRY(follow_to_return(aot, frame, caller, &way));
    *stepped = way == WAY_FOUND;
    if (way == WAY_BY_FRAME && registers_have(&frame->registers, ARM64_FP))
        TRY(undo_prologue(aot, frame, caller, stepped));
    return *stepped
               ? NULL
               : error_create(ERROR_NOT_FOUND, "the frame at 0x%" PRIx64 " needs the debug file",
                              frame->address);
}

struct error *arm64_frame_unwind(struct nativeaot *aot, const struct physical_frame *frame,
                                 struct caller *caller, bool *stepped)
{
    struct module *module = aot->module;
    struct function_extent extent;
    uint64_t inside = frame->address - frame->is_return_address;
    bool is_managed = false;
    if (!module_contains(module, inside) || error_consume(module_require_binary(module)))
        return NULL;
    TRY(error_keep_fatal(is_managed_code(aot, inside, &is_managed)));
    if (is_managed) {
        enum way_out way = WAY_UNKNOWN;
        if (!frame->is_return_address)
            TRY(follow_to_return(aot, frame, caller, &way));
        *stepped = way == WAY_FOUND;
        return NULL;
    }
    if (error_consume(module_function_at(module, inside, &extent)))
        return module_has_debug_file(module) ? NULL
                                             : leave_without_rules(aot, frame, caller, stepped);
    return frame->is_return_address && calls_handler(module, frame->address)
               ? leave_handler_stub(aot, frame, caller, stepped)
               : NULL;
}
