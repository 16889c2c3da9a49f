#include "core/arch/arch.h"

#include <strings.h>

const struct arch *arch_find(uint16_t machine)
{
    static const struct arch *const all[] = {&arch_x86_64, &arch_arm64};
    array_each (arch, all) {
        if ((*arch)->machine == machine)
            return *arch;
    }
    return NULL;
}

const struct arch *arch_of_host(void)
{
#if defined(__x86_64__)
    return &arch_x86_64;
#elif defined(__aarch64__)
    return &arch_arm64;
#else
#error "coredig runs on x86-64 and arm64"
#endif
}

static bool is_called(const struct arch *arch, const struct arch_register *known, const char *name)
{
    return strcasecmp(name, known->name) == 0 ||
           (known->number == arch->pc && strcasecmp(name, "pc") == 0) ||
           (known->number == arch->link && arch->link != arch->pc && strcasecmp(name, "lr") == 0) ||
           (known->number == arch->sp && strcasecmp(name, "sp") == 0) ||
           (known->number == arch->frame_pointer && strcasecmp(name, "fp") == 0);
}

const struct arch_register *arch_find_register(const struct arch *arch, const char *name)
{
    for (size_t i = 0; i < arch->register_count; i++) {
        if (is_called(arch, &arch->registers[i], name))
            return &arch->registers[i];
    }
    return NULL;
}

void registers_from_kernel(const struct arch *arch, const void *slots, struct registers *registers)
{
    *registers = (struct registers){0};
    for (size_t i = 0; i < arch->register_count; i++) {
        const struct arch_register *known = &arch->registers[i];
        const uint8_t *slot = (const uint8_t *)slots + known->kernel_slot * sizeof(uint64_t);
        if (known->kernel_slot < arch->kernel_slots)
            registers_set(registers, known->number, load_u64(slot));
    }
}

void registers_to_kernel(const struct arch *arch, const struct registers *registers,
                         uint64_t *slots)
{
    memset(slots, 0, arch->kernel_slots * sizeof(*slots));
    for (size_t i = 0; i < arch->register_count; i++) {
        const struct arch_register *known = &arch->registers[i];
        if (known->kernel_slot < arch->kernel_slots)
            slots[known->kernel_slot] = registers->values[known->number];
    }
}

const struct arch_register *arch_containing_register(const struct arch *arch, const char *name)
{
    for (size_t i = 0; i < arch->register_count; i++) {
        const struct arch_register *known = &arch->registers[i];
        bool matches = strcmp(known->name, name) == 0;
        array_each (part, known->parts)
            matches |= *part && strcmp(*part, name) == 0;
        if (matches)
            return known;
    }
    return NULL;
}

uint64_t arch_register_of_dwarf(const struct arch *arch, uint64_t number)
{
    if (number < arch->unwound_registers)
        return number;
    uint64_t vector = number - arch->first_vector_in_dwarf;
    return vector < arch->vector_count ? arch->first_vector + vector : MOST_REGISTERS;
}

void registers_return(const struct arch *arch, struct registers *registers)
{
    if (!registers_have(registers, arch->link))
        return;
    registers->known &= ~(UINT64_C(1) << arch->link);
    registers_set(registers, arch->pc, registers->values[arch->link] & ~arch->signature_bits);
}

bool is_signal_trampoline(struct target *target, uint64_t address)
{
    const struct kernel_interface *kernel = target_arch(target)->kernel;
    uint8_t code[2 * sizeof(uint64_t)];
    struct bytes found = {code, target_read_some(target, address, sizeof(code), code)};
    return kernel && bytes_start_with(found, kernel->trampoline);
}

void registers_add_vectors(const struct arch *arch, struct bytes saved, struct registers *registers)
{
    for (unsigned i = 0; i < arch->vector_count; i++) {
        struct cursor low = cursor_at(saved, arch->vectors_offset + i * arch->vector_size);
        uint64_t value = cursor_unsigned(&low, sizeof(value));
        if (!low.overrun)
            registers_set(registers, arch->first_vector + i, value);
    }
}
