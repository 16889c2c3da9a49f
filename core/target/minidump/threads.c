// This file reads a minidump's threads, their names, and the exception that one of them raised.

#include "core/base/limits.h"
#include "core/base/map.h"
#include "core/target/minidump/reader.h"
#include "core/target/systems/exception_codes.h"
#include "core/target/systems/windows_context.h"

// The thread's own context shows it in a handler or in the dumper, so the exception's replaces it.
static void apply_exception(struct minidump *dump, const struct arch *arch,
                            const struct minidump_exception *exception, struct thread *thread)
{
    struct bytes context = minidump_bytes(dump, exception->context.offset, exception->context.size);
    bool has_context = context_read(arch, context, &thread->registers);
    uint64_t parameters[ARRAY_SIZE(exception->parameters)];
    memcpy(parameters, exception->parameters, sizeof(parameters));
    // A dumper may fill the stream with a breakpoint at no place, though nothing has happened.
    if (has_context || exception->address || exception->code != STATUS_BREAKPOINT)
        thread->signal = exception_as_signal(exception->code, exception->address, parameters,
                                             exception->parameter_count);
}

static struct error *read_names(struct minidump *dump, struct target *target, struct map *names)
{
    struct minidump_thread_name entry;
    if (minidump_list(dump, STREAM_THREAD_NAMES, sizeof(entry)).count > LIMIT_THREADS)
        return limit_passed("threads", LIMIT_THREADS);
    minidump_each (entry, dump, STREAM_THREAD_NAMES) {
        AUTO_TEXT struct text name = {0};
        minidump_append_string(dump, entry.name, &name);
        if (entry.thread && name.length > 0)
            TRY(map_put(names, entry.thread, ALLOCATED(text_keep(&name, &target->arena))));
    }
    return NULL;
}

struct error *minidump_read_threads(struct minidump *dump, struct target *target)
{
    const struct arch *arch = target->arch;
    struct minidump_thread entry;
    if (minidump_list(dump, STREAM_THREADS, sizeof(entry)).count > LIMIT_THREADS)
        return limit_passed("threads", LIMIT_THREADS);
    AUTO_MAP struct map names = {0};
    TRY(read_names(dump, target, &names));
    struct minidump_exception exception;
    bool is_pending = minidump_read(dump, STREAM_EXCEPTION, sizeof(exception), &exception);
    minidump_each (entry, dump, STREAM_THREADS) {
        struct thread thread = {
            .id = entry.id, .own_id = entry.id, .name = map_get(&names, entry.id)};
        context_read(arch, minidump_bytes(dump, entry.context.offset, entry.context.size),
                     &thread.registers);
        if (is_pending && exception.thread == entry.id) {
            apply_exception(dump, arch, &exception, &thread);
            is_pending = false;
        }
        registers_set(&thread.registers, arch->thread_pointer, entry.environment_block);
        TRY(target_add_thread(target, &thread));
    }
    if (!is_pending)
        return NULL;
    // The exception is not lost if the list of threads is damaged, or leaves its thread out.
    struct thread unlisted = {.id = exception.thread, .own_id = exception.thread};
    apply_exception(dump, arch, &exception, &unlisted);
    return unlisted.signal.number ? target_add_thread(target, &unlisted) : NULL;
}
