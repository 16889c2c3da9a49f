#include "core/stack/fault.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>

#include "core/api/machine_code.h"
#include "core/target/thread_block.h"

// The kernel maps nothing below this by default, so a field of a null object lies there.
#define NULL_LIMIT (64 * KIB)

// Frames are probed this far ahead at most before they are used.
#define STACK_REACH (256 * KIB)

enum {
    DEEPEST_HANDLER = 256,
    LONGEST_MESSAGE = 4096,
};

static bool is_hardware(const struct signal_record *signal)
{
    bool may_be = signal->number == SIGSEGV || signal->number == SIGBUS ||
                  signal->number == SIGILL || signal->number == SIGFPE;
    return may_be && (!signal->has_details || signal->code > 0);
}

struct search {
    struct program *program;
    struct fault *fault;
    uint64_t position;
    bool awaits_culprit; // The next frame is the one to blame, unless it is part of an abort.
    bool saw_abort;
    bool saw_dispatcher;
};

static void begin_at_signal(struct search *search, struct signal_record signal)
{
    search->fault->signal = signal;
    search->fault->is_hardware = is_hardware(&signal);
    search->awaits_culprit = true;
}

// A signal that a managed frame lies above was dealt with, and is not what ended the process,
// unless that frame was still looking for a handler.
static struct error *consider(void *context, const struct frame *frame)
{
    struct search *search = context;
    struct fault *fault = search->fault;
    uint64_t position = search->position++;
    struct signal_frame saved;
    if (frame->is_signal_trampoline && frame->physical->signal_context &&
        !error_consume(
            signal_frame_read(search->program->target, frame->physical->signal_context, &saved)) &&
        (is_hardware(&saved.signal) || saved.signal.number == SIGABRT)) {
        begin_at_signal(search, saved.signal);
        return NULL;
    }
    // The runtime took a fault for an exception, and kept only some of the registers.
    if (frame->is_signal_trampoline && search->saw_dispatcher && !fault->is_hardware) {
        fault->signal.has_details = false;
        begin_at_signal(search, fault->signal);
        fault->is_hardware = true;
        search->saw_abort = false;
        return NULL;
    }
    bool may_be_abort = fault->signal.number == SIGABRT && frame_is_in_c_library(frame);
    search->saw_abort |= may_be_abort && frame->function && string_equal(frame->function, "abort");
    if (search->awaits_culprit && !may_be_abort) {
        search->awaits_culprit = false;
        fault->is_abort = fault->signal.number == SIGABRT && search->saw_abort;
        bool is_raised_here = fault->is_abort || fault->is_hardware || fault->signal.exception;
        fault->position = is_raised_here ? position : 0;
        fault->registers = frame->physical->registers;
    }
    struct place place = {0};
    if (frame->is_managed)
        TRY(program_place(search->program, frame->address - frame->physical->is_return_address,
                          &place));
    search->saw_dispatcher |= place.is_dispatcher;
    bool was_dealt_with = frame->is_managed && !place.is_dispatcher;
    return was_dealt_with || position == DEEPEST_HANDLER ? error_stop() : NULL;
}

// A guard page from MADV_GUARD_INSTALL lies inside a writable mapping, yet faults as unmapped.
static bool is_in_installed_guard(const struct target *target, const struct fault *fault)
{
    const struct mapping *mapping = target_find_mapping(target, fault->signal.fault_address);
    return fault->signal.number == SIGSEGV && fault->signal.code != SEGV_ACCERR && mapping &&
           !mapping->path && (mapping->permissions & MAY_WRITE) &&
           fault->signal.fault_address != fault->registers.values[target->arch->pc];
}

static bool is_beside_stack(const struct target *target, const struct fault *fault)
{
    uint64_t address = fault->signal.fault_address;
    uint64_t top = fault->registers.values[target->arch->sp];
    if (is_in_installed_guard(target, fault))
        return address + STACK_REACH >= top && address <= top + STACK_REACH;
    const struct mapping *mapping = target_find_mapping(target, address);
    bool is_closed = !mapping || (mapping->permissions_known && !(mapping->permissions & MAY_READ));
    const struct mapping *above = target_find_mapping(target, top);
    // An address above the stack pointer counts only if that pointer has left the stack too.
    bool has_left = !above || (above->permissions_known && !(above->permissions & MAY_WRITE));
    return is_closed && address + STACK_REACH >= top &&
           address <= top + (has_left ? STACK_REACH : 0);
}

// When a handler's frame does not fit on the stack, the kernel sends a signal without an address.
static bool has_no_room(struct target *target, const struct fault *fault)
{
    uint64_t top = fault->registers.values[target->arch->sp];
    const struct mapping *stack = target_find_mapping(target, top);
    // The thread's own stack may begin with a guard page.
    uint64_t own_start = thread_find_stack(target, fault->thread).start;
    uint64_t needed = target->arch->kernel->signal_frame_size;
    return !stack || top - target_joined_mappings(target, top).start < needed ||
           top - own_start < target_page_size(target) + needed ||
           (stack->permissions_known && !(stack->permissions & MAY_WRITE));
}

// Some dumpers leave out what cannot be read, so the signal's code counts before the mappings.
static const char *describe_address(const struct target *target, const struct fault *fault)
{
    uint64_t address = fault->signal.fault_address;
    const struct mapping *mapping = target_find_mapping(target, address);
    if (fault->signal.number == SIGBUS)
        return mapping && mapping->path && !fault->signal.exception ? "past the end of a file"
                                                                    : NULL;
    if (address < NULL_LIMIT)
        return "null";
    if (target->omits_mappings && !fault->is_stack_overflow)
        return NULL;
    if (fault->is_stack_overflow || is_in_installed_guard(target, fault))
        return "guard page";
    if (fault->signal.code == SEGV_MAPERR || (!mapping && fault->signal.code != SEGV_ACCERR))
        return "unmapped";
    if (address == fault->registers.values[target->arch->pc])
        return "not executable";
    if (mapping && !mapping->permissions_known)
        return mapping->path ? "read-only" : "protected";
    return mapping && (mapping->permissions & MAY_READ) ? "read-only" : "protected";
}

struct error *program_find_fault(struct program *program, struct fault *fault)
{
    struct target *target = program->target;
    const struct thread *first = target->threads.items;
    *fault = (struct fault){0};
    if (target->threads.count == 0 || first->signal.number == 0 || first->signal.number == SIGSTOP)
        return NULL;
    struct search search = {.program = program, .fault = fault};
    struct partial ending = {0};
    fault->thread = first;
    begin_at_signal(&search, first->signal);
    TRY(error_ignore(stack_each_frame(program, first, consider, &search, &ending), ERROR_STOP));

    // With SI_KERNEL, as for a pointer outside the address space, the kernel knows no address.
    const struct signal_record *signal = &fault->signal;
    bool is_access = signal->number == SIGSEGV || signal->number == SIGBUS;
    fault->has_address = fault->is_hardware && signal->has_details && signal->code != SI_KERNEL;
    // An exception's code says whether the stack ran out. A signal's does not.
    fault->is_stack_overflow = signal->is_stack_overflow;
    if (fault->is_hardware && is_access && target->arch->kernel)
        fault->is_stack_overflow =
            fault->has_address ? is_beside_stack(target, fault) : has_no_room(target, fault);
    if (fault->has_address && is_access)
        fault->lies_in = describe_address(target, fault);
    return NULL;
}

static void append_registers(const struct arch *arch, const struct registers *registers,
                             const char *operands, struct text *text)
{
    uint64_t seen = 0;
    for (const char *at = operands; *at; at++) {
        char name[8] = {0};
        size_t length = 0;
        while (isalnum((unsigned char)at[length]))
            length++;
        memcpy(name, at, min_u64(length, sizeof(name) - 1));
        at += length - (length > 0);
        const struct arch_register *known = arch_containing_register(arch, name);
        if (!known || !registers_have(registers, known->number) || (seen >> known->number & 1))
            continue;
        seen |= UINT64_C(1) << known->number;
        text_format(text, "%s%s = 0x%" PRIx64, text->length ? ", " : "", known->name,
                    registers->values[known->number]);
    }
}

struct error *fault_describe_instruction(struct program *program, const struct fault *fault,
                                         struct text *instruction, struct text *registers)
{
    const struct arch *arch = program->target->arch;
    uint64_t address = fault->registers.values[arch->pc];
    uint8_t code[UINT8_MAX];
    size_t size = target_read_some(program->target, address, arch->instructions->longest, code);
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    struct instruction decoded;
    TRY(disassembler_create(arch, &disassembler));
    if (!fault->is_hardware ||
        !disassembler_decode(disassembler, (struct bytes){code, size}, address, &decoded))
        return NULL;
    text_append(instruction, decoded.text);
    append_registers(arch, &fault->registers, decoded.text, registers);
    return text_check(registers);
}

struct error *fault_append_abort_message(struct program *program, struct text *text)
{
    struct module *library;
    struct symbol symbol;
    uint64_t record;
    TRY(modules_find(program->modules, "libc", &library));
    TRY(module_find_symbol(library, "__abort_msg", &symbol));
    TRY(target_read_word(program->target, symbol.address, &record));
    // The text follows the size of its mapping.
    if (record)
        TRY(target_read_string(program->target, record + sizeof(uint32_t), LONGEST_MESSAGE, text));
    if (string_ends_with(text_string(text), "\n"))
        text_truncate(text, text->length - 1);
    return NULL;
}
