// This file reads what a minidump says of its process and machine, in streams and in memory.

#include "core/base/clock.h"
#include "core/base/unicode.h"
#include "core/target/minidump/reader.h"

// The kernel shares a page with every process, and keeps its clocks there in ticks of 100 ns.
#define SHARED_PAGE UINT64_C(0x7ffe0000)
#define TICKS_BEFORE_1970 UINT64_C(116444736000000000)

enum {
    SHARED_INTERRUPT_TIME = 0x8,
    SHARED_SYSTEM_TIME = 0x14,
    SHARED_TIME_ASLEEP = 0x3b0,
    NS_PER_TICK = 100,

    TEB_PEB = 0x60,
    PEB_PARAMETERS = 0x20,
    PARAMETERS_COMMAND_LINE = 0x70,

    HAS_PROCESS_ID = 1,
    HAS_BASIC_COUNTERS = 1,
};

struct unicode_string {
    uint16_t size;
    uint16_t capacity;
    uint64_t units;
};

static struct error *read_command_line(struct target *target, const struct thread *thread)
{
    uint64_t block = thread->registers.values[target->arch->thread_pointer];
    struct unicode_string string;
    AUTO_WINDOW struct window units = {0};
    AUTO_TEXT struct text line = {0};
    TRY(target_read_word(target, block + TEB_PEB, &block));
    TRY(target_read_word(target, block + PEB_PARAMETERS, &block));
    TRY(target_read(target, block + PARAMETERS_COMMAND_LINE, sizeof(string), &string));
    if (string.size == 0)
        return NULL;
    TRY(target_span(target, string.units, string.size, &units));
    text_append_utf16(&line, units.bytes);
    target->command_line = ALLOCATED(text_keep(&line, &target->arena));
    return NULL;
}

// The monotonic clock leaves out the time asleep, as Linux's does.
static struct error *read_clocks(struct target *target)
{
    uint64_t wall;
    uint64_t since_boot;
    uint64_t asleep;
    TRY(target_read_word(target, SHARED_PAGE + SHARED_SYSTEM_TIME, &wall));
    TRY(target_read_word(target, SHARED_PAGE + SHARED_INTERRUPT_TIME, &since_boot));
    TRY(target_read_word(target, SHARED_PAGE + SHARED_TIME_ASLEEP, &asleep));
    if (wall > TICKS_BEFORE_1970 && since_boot > asleep)
        target->clocks = (struct target_clocks){(wall - TICKS_BEFORE_1970) * NS_PER_TICK,
                                                (since_boot - asleep) * NS_PER_TICK};
    return NULL;
}

static struct error *read_machine(const struct minidump *dump, struct target *target)
{
    struct recorded_machine *machine = &target->machine;
    struct minidump_system system = {0};
    struct minidump_system_memory memory = {0};
    minidump_read(dump, STREAM_SYSTEM, sizeof(system), &system);
    minidump_read(dump, STREAM_SYSTEM_MEMORY, sizeof(memory), &memory);
    machine->release = ALLOCATED(
        arena_format(&target->arena, "%u.%u.%u", system.major, system.minor, system.build));
    machine->cpu_count = system.processor_count;
    machine->page_size = SMALLEST_PAGE;
    machine->physical_memory = (uint64_t)memory.physical_pages * memory.page_size;
    return NULL;
}

struct error *minidump_read_facts(const struct minidump *dump, struct target *target)
{
    struct minidump_process process;
    if (minidump_read(dump, STREAM_PROCESS, sizeof(process), &process) &&
        (process.flags & HAS_PROCESS_ID))
        target->pid = process.id;
    // The first revision has no flags, and always has these counters.
    struct minidump_process_memory counters;
    if (minidump_read(dump, STREAM_PROCESS_MEMORY, sizeof(counters), &counters) &&
        (counters.revision == 1 || (counters.flags & HAS_BASIC_COUNTERS)))
        target->usage = (struct recorded_usage){counters.working_set, counters.peak_working_set,
                                                counters.commit_charge};
    target->clocks.wall = (uint64_t)dump->header.time * NS_PER_SECOND;
    TRY(error_keep_fatal(read_clocks(target)));
    if (target->threads.count > 0)
        TRY(error_keep_fatal(read_command_line(target, target->threads.items)));
    return read_machine(dump, target);
}
