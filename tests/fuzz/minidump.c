// This target opens minidumps, and asks their target everything, without modules or commands.

#include <sys/mman.h>

#include "core/lifecycle/dump_formats.h"
#include "core/target/system.h"
#include "core/target/thread_block.h"
#include "tests/fuzz/harness.h"

static void examine_thread(struct target *target, struct thread thread)
{
    const struct system *system = system_of(target);
    AUTO_TEXT struct text meaning = {0};
    char name[SIGNAL_NAME_SIZE];
    uint64_t argument;
    thread_system_wait(target, &thread, &argument);
    thread_lacks_stack(target, &thread);
    if (system->find_exception)
        system->find_exception(target, target_stack_pointer(target, &thread.registers), &thread);
    system->name_signal(&thread.signal, name);
    system->name_code(&thread.signal);
    system->explain_signal(target, &thread.signal, &meaning);
}

// Mappings are in order and do not overlap, and what they are said to hold can be read.
static void check_mappings(struct target *target)
{
    uint64_t end = 0;
    vector_each (mapping, &target->mappings) {
        uint8_t byte;
        if (mapping->start < end || mapping->end <= mapping->start ||
            mapping->held > mapping->end - mapping->start ||
            (mapping->held &&
             !target_read_some(target, mapping->start + mapping->held - 1, 1, &byte)))
            abort();
        end = mapping->end;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[64];
    struct progress progress = {0};
    struct target *target;
    AUTO_CLOSE int file = memfd_create("dump", MFD_CLOEXEC);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    if (error_consume(dump_open(path, NULL, &progress, &target)))
        return 0;
    if (string_equal(target->format, "minidump"))
        check_mappings(target);
    vector_each (thread, &target->threads)
        examine_thread(target, *thread);
    target_destroy(target);
    return 0;
}
