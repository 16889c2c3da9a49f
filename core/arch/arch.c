#include "core/arch/arch.h"

#include <strings.h>

const struct arch *arch_find(uint16_t machine)
{
    return machine == arch_x86_64.machine ? &arch_x86_64 : NULL;
}

const struct arch *arch_of_host(void)
{
#ifdef __x86_64__
    return &arch_x86_64;
#else
    return NULL;
#endif
}

static bool is_called(const struct arch *arch, const struct arch_register *known, const char *name)
{
    return strcasecmp(name, known->name) == 0 ||
           (known->number == arch->pc && strcasecmp(name, "pc") == 0) ||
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
        registers_set(registers, known->number, load_u64(slot));
    }
}

void registers_to_kernel(const struct arch *arch, const struct registers *registers,
                         uint64_t *slots)
{
    memset(slots, 0, arch->kernel_slots * sizeof(*slots));
    for (size_t i = 0; i < arch->register_count; i++)
        slots[arch->registers[i].kernel_slot] = registers->values[arch->registers[i].number];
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

void registers_add_vectors(const struct arch *arch, struct bytes saved, struct registers *registers)
{
    for (unsigned i = 0; i < arch->vector_count; i++) {
        struct cursor low = cursor_at(saved, arch->vectors_offset + i * arch->vector_size);
        uint64_t value = cursor_unsigned(&low, sizeof(value));
        if (!low.overrun)
            registers_set(registers, arch->first_vector + i, value);
    }
}
