#include "core/profile/sources/sleeper.h"

#include <inttypes.h>

#include "core/base/clock.h"
#include "core/target/linux/live.h"
#include "core/target/linux/procfs.h"

// The line ends with the two registers, after the system call's number and its arguments, if any.
bool sleeper_read_registers(const struct target *target, uint64_t id, struct registers *registers)
{
    AUTO_TEXT struct text line = {0};
    if (error_consume(
            procfs_read(&line, "/proc/%" PRIu64 "/task/%" PRIu64 "/syscall", target->pid, id)))
        return false;
    uint64_t pointer = 0;
    uint64_t address = 0;
    for (const char *word = text_string(&line); (word = strstr(word, " 0x")); word++) {
        pointer = address;
        address = strtoull(word, NULL, 0);
    }
    *registers = (struct registers){0};
    registers_set(registers, target->arch->sp, pointer);
    registers_set(registers, target->arch->pc, address);
    return pointer && address;
}

struct error *sleeper_copy_stack(struct target *target, struct window *buffer,
                                 struct perf_record *sample)
{
    uint64_t pointer = sample->thread.registers.values[target->arch->sp];
    const struct mapping *mapping = target_find_mapping(target, pointer);
    size_t size = min_u64(SAMPLED_STACK, mapping ? mapping->end - pointer : UINT64_MAX);
    TRY(window_reserve(buffer, SAMPLED_STACK));
    sample->stack =
        (struct bytes){buffer->buffer, live_target_copy(target, pointer, size, buffer->buffer)};
    sample->is_stack_cut = sample->stack.size == SAMPLED_STACK;
    sample->time_ns = monotonic_ns();
    return NULL;
}
