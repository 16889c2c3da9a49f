#include "runtimes/dotnet/nativeaot/vm/processor.h"

#include "runtimes/dotnet/nativeaot/x86_64/frame_pointers.h"

static struct error *follows_call(struct module *module, uint64_t start, uint64_t address,
                                  bool *follows)
{
    enum {
        DIRECT_CALL = 0xe8,
        DIRECT_CALL_SIZE = 5,
    };
    AUTO_VECTOR instructions code = {0};
    // Nearly every exception comes from a direct call, which needs no disassembler to be told.
    struct bytes before = module_constant_bytes(module, address - DIRECT_CALL_SIZE);
    *follows = true;
    if (before.size > 0 && before.data[0] == DIRECT_CALL)
        return NULL;
    TRY(module_disassemble(module, start, &code));
    vector_each (instruction, &code) {
        if (instruction->address + instruction->size == address)
            *follows = instruction->is_call;
    }
    return NULL;
}

// It has `mov dword ptr [rdi], 8192` and then `lea rax, [rip + DISTANCE]`.
static uint64_t find_crash_getter(const struct module_section *code)
{
    static const uint8_t getter[] = {0xc7, 0x07, 0x00, 0x20, 0x00, 0x00, 0x48, 0x8d, 0x05};
    const uint8_t *found = code->bytes.size
                               ? memmem(code->bytes.data, code->bytes.size, getter, sizeof(getter))
                               : NULL;
    return found ? code->range.start + (uint64_t)(found - code->bytes.data) : 0;
}

static struct error *skip_unboxing(struct nativeaot *aot, uint64_t *address)
{
    uint8_t to_argument = target_argument_register(aot->target, 0) == X86_64_RDI ? 0xc7 : 0xc1;
    const uint8_t add_and_jump[] = {0x48, 0x83, to_argument, 0x08, 0xe9};
    struct {
        uint8_t opcodes[sizeof(add_and_jump)];
        int32_t offset;
    } __attribute__((packed)) stub;
    TRY(target_read(aot->target, *address, sizeof(stub), &stub));
    if (memcmp(stub.opcodes, add_and_jump, sizeof(stub.opcodes)) == 0)
        *address += sizeof(stub) + (uint64_t)stub.offset;
    return NULL;
}

const struct aot_processor aot_on_x86_64 = {
    .context_registers = {X86_64_RIP, X86_64_RSP, X86_64_RBP, MOST_REGISTERS, X86_64_RBX,
                          MOST_REGISTERS, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15},
    .context_words = 10,
    .follows_call = follows_call,
    .find_crash_getter = find_crash_getter,
    .skip_unboxing = skip_unboxing,
    .unwind = frame_pointer_unwind,
};
