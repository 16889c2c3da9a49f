// These accessors are what a plugin sees of a target, whose structure is opaque to it.

#include "core/target/target.h"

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

uint64_t target_callee_saved(const struct target *target)
{
    return target->arch->callee_saved;
}

uint64_t target_stack_pointer(const struct target *target, const struct registers *registers)
{
    return registers->values[target->arch->sp];
}

enum system_wait thread_system_wait(const struct target *target, const struct thread *thread,
                                    uint64_t *argument)
{
    return target->arch->find_system_wait(&thread->registers, argument);
}

enum target_system target_system(const struct target *target)
{
    return target->system;
}
