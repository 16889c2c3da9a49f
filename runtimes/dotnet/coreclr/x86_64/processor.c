// On x86-64, managed code has Windows's kind of unwind data, even on Linux.

#include "runtimes/dotnet/coreclr/code/rows.h"
#include "runtimes/dotnet/coreclr/heap/rows.h"
#include "runtimes/dotnet/coreclr/vm/image.h"

static struct error *read_function(struct pe_memory memory, uint64_t base, uint64_t entry,
                                   struct runtime_function *function, bool *is_fragment)
{
    (void)base;
    *is_fragment = false;
    return memory.read(memory.context, entry, sizeof(*function), function);
}

// The unwind data end with the address of a routine.
static struct error *find_gc_info(struct pe_memory memory, uint64_t unwind_data, uint64_t *gc_info)
{
    struct unwind_data data;
    TRY(memory.read(memory.context, unwind_data, sizeof(data), &data));
    *gc_info = unwind_data + sizeof(data) +
               align_up(data.unit_count * sizeof(uint16_t), sizeof(uint32_t)) + sizeof(uint32_t);
    return NULL;
}

// The first step of such code's unwind data is a push of rbp that ends before its first
// instruction.
static struct error *continues_a_loop(struct pe_memory memory, uint64_t base,
                                      struct runtime_function function, bool *continues)
{
    enum {
        INHERITED_PUSH = 0x5000
    };
    struct unwind_data data;
    uint16_t first_step = 0;
    uint64_t address = base + function.unwind_data;
    TRY(memory.read(memory.context, address, sizeof(data), &data));
    if (data.unit_count > 0)
        TRY(memory.read(memory.context,
                        address + sizeof(data) + (data.unit_count - 1U) * sizeof(first_step),
                        sizeof(first_step), &first_step));
    *continues = first_step == INHERITED_PUSH;
    return NULL;
}

static struct error *find_caller(struct coreclr *clr, uint64_t base,
                                 struct runtime_function function,
                                 const struct physical_frame *frame, struct caller *caller)
{
    struct function_table table = {.memory = image_memory(clr), .base = base};
    return function_table_find_caller(&table, function, frame, target_callee_saved(clr->target),
                                      caller);
}

// A precode loads its MethodDesc with `mov r10, [rip + offset]`, which in a FixupPrecode comes
// after `jmp [rip + offset]`.
#define LOAD_METHOD "\x4c\x8b\x15"
#define JUMP "\xff\x25"

// Before .NET 10, the precode that swaps `this` and the return buffer has its MethodDesc within it.
#define SWAP_ARGUMENTS "\x90\x48\x8b\xc7\x48\x8b\xfe\x48\x8b\xf0"

enum {
    JUMP_SIZE = 6,
    LOAD_SIZE = 7,
    PRECODE_SIZE = 24,
    KIND_SWAP = 8,
};

// From .NET 10 on, a StubPrecode that swaps arguments has a record in the place of its MethodDesc.
struct stub_data {
    uint64_t method;
    uint64_t target;
    uint8_t kind;
};

#define BEGINS_WITH(code, pattern) (memcmp((code), (pattern), sizeof(pattern) - 1) == 0)

static struct error *read_precode(struct coreclr *clr, uint64_t address, uint64_t *method)
{
    uint8_t code[PRECODE_SIZE];
    TRY(target_read(clr->target, address, sizeof(code), code));
    if (BEGINS_WITH(code, SWAP_ARGUMENTS))
        return layout_read_word(&clr->layout, CLR_SWAP_PRECODE_METHOD, address, method);
    size_t load = BEGINS_WITH(code, JUMP) ? JUMP_SIZE : 0;
    if (!BEGINS_WITH(code + load, LOAD_METHOD))
        return NULL;
    int32_t offset;
    struct stub_data data;
    memcpy(&offset, code + load + strlen(LOAD_METHOD), sizeof(offset));
    address += load + LOAD_SIZE + (uint64_t)offset;
    if (load)
        return target_read_word(clr->target, address, method);
    TRY(target_read(clr->target, address, sizeof(data), &data));
    *method = data.method;
    return data.kind == KIND_SWAP
               ? layout_read_word(&clr->layout, CLR_SWAP_DATA_METHOD, data.method, method)
               : NULL;
}

static const struct saved_register saved_registers[] = {
    {X86_64_R12, 12, CLR_SAVED_R12}, {X86_64_R13, 13, CLR_SAVED_R13},
    {X86_64_R14, 14, CLR_SAVED_R14}, {X86_64_R15, 15, CLR_SAVED_R15},
    {X86_64_RBX, 3, CLR_SAVED_RBX},  {X86_64_RBP, 5, CLR_SAVED_RBP},
    {X86_64_RDI, 7, CLR_SAVED_RDI},  {X86_64_RSI, 6, CLR_SAVED_RSI},
};

const struct clr_processor clr_on_x86_64 = {
    .name = "x86-64",
    .newest_known = CLR_NEWEST_KNOWN,
    .entry_size = sizeof(struct runtime_function),
    .read_function = read_function,
    .find_gc_info = find_gc_info,
    .continues_a_loop = continues_a_loop,
    .find_caller = find_caller,
    .read_precode = read_precode,
    .pushes_trampoline = true,
    .saved_registers = saved_registers,
    .saved_register_count = ARRAY_SIZE(saved_registers),
    .helper_mark_size = sizeof(uint64_t),
    .ambient_stack_pointer = 17,
    .first_vector = X86_64_XMM0,
};
