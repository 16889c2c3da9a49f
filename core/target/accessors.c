// These accessors are what a plugin sees of a target, whose structure is opaque to it.

#include <elf.h>

#include "core/target/system.h"

bool target_is_live(const struct target *target)
{
    return target->is_live;
}

uint64_t target_pid(const struct target *target)
{
    return target->pid;
}

const mapping_vector *target_mappings(const struct target *target)
{
    return &target->mappings;
}

const thread_vector *target_threads(const struct target *target)
{
    return &target->threads;
}

const address_ranges *target_zeroed_ranges(const struct target *target)
{
    return &target->zeroed;
}

const struct arch *target_arch(const struct target *target)
{
    return target->arch;
}

enum target_processor target_processor(const struct target *target)
{
    return target->arch->processor;
}

const struct register_roles *target_register_roles(const struct target *target)
{
    return &target->arch->roles;
}

uint64_t target_plain_address(const struct target *target, uint64_t return_address)
{
    return return_address & ~target->arch->signature_bits;
}

uint64_t target_page_size(const struct target *target)
{
    uint64_t size = target_auxiliary_value(target, AT_PAGESZ);
    return size == 4 * SMALLEST_PAGE || size == 16 * SMALLEST_PAGE ? size : SMALLEST_PAGE;
}

uint64_t target_callee_saved(const struct target *target)
{
    return target->arch->callee_saved;
}

unsigned target_argument_register(const struct target *target, unsigned position)
{
    const struct arch *arch = target->arch;
    return position < arch->argument_count ? arch->arguments[position] : MOST_REGISTERS;
}

uint64_t target_stack_pointer(const struct target *target, const struct registers *registers)
{
    return registers->values[target->arch->sp];
}

enum system_wait thread_system_wait(struct target *target, const struct thread *thread,
                                    uint64_t *argument)
{
    return system_of(target)->find_wait(target, thread, argument);
}

enum target_system target_system(const struct target *target)
{
    return target->system;
}

const char *target_base_name(const struct target *target, const char *path)
{
    return system_of(target)->base_name(path);
}

const char *target_full_dump_remedy(const struct target *target)
{
    return system_of(target)->full_dump_remedy;
}

struct error *signal_frame_read(struct target *target, uint64_t context, struct signal_frame *frame)
{
    return system_of(target)->read_signal_frame(target, context, frame);
}
