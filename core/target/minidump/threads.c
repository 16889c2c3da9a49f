// This file reads a minidump's threads, their names, and the exception that one of them raised.

#include "core/api/x86_64.h"
#include "core/base/limits.h"
#include "core/base/map.h"
#include "core/target/minidump/reader.h"
#include "core/target/systems/exception_codes.h"

// These are offsets in a CONTEXT, and the flags that say which of its parts were filled in.
enum {
    CONTEXT_FLAGS = 48,
    CONTEXT_CS = 56,
    CONTEXT_SS = 66,
    CONTEXT_EFLAGS = 68,
    CONTEXT_RAX = 120,
    CONTEXT_FXSAVE = 256,

    HAS_CONTROL = 1,
    HAS_INTEGERS = 2,
    HAS_VECTORS = 8,
};

// The result is false if the context does not say where the thread is.
static bool read_context(const struct arch *arch, struct bytes context, struct registers *registers)
{
    static const unsigned order[] = {X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX, X86_64_RSP,
                                     X86_64_RBP, X86_64_RSI, X86_64_RDI, X86_64_R8,  X86_64_R9,
                                     X86_64_R10, X86_64_R11, X86_64_R12, X86_64_R13, X86_64_R14,
                                     X86_64_R15, X86_64_RIP};
    uint32_t flags = context.size < CONTEXT_FXSAVE ? 0 : load_u32(context.data + CONTEXT_FLAGS);
    if (!(flags & HAS_CONTROL))
        return false;
    *registers = (struct registers){0};
    for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
        if ((flags & HAS_INTEGERS) || order[i] == arch->sp || order[i] == arch->pc)
            registers_set(registers, order[i],
                          load_u64(context.data + CONTEXT_RAX + i * sizeof(uint64_t)));
    }
    registers_set(registers, X86_64_CS, load_u16(context.data + CONTEXT_CS));
    registers_set(registers, X86_64_SS, load_u16(context.data + CONTEXT_SS));
    registers_set(registers, X86_64_EFLAGS, load_u32(context.data + CONTEXT_EFLAGS));
    if (flags & HAS_VECTORS)
        registers_add_vectors(arch, bytes_slice(context, CONTEXT_FXSAVE, context.size), registers);
    return true;
}

// The thread's own context shows it in a handler or in the dumper, so the exception's replaces it.
static void apply_exception(struct minidump *dump, const struct arch *arch,
                            const struct minidump_exception *exception, struct thread *thread)
{
    struct bytes context = minidump_bytes(dump, exception->context.offset, exception->context.size);
    bool has_context = read_context(arch, context, &thread->registers);
    struct signal_record signal = {.exception = exception->code,
                                   .fault_address = exception->address};
    for (size_t i = 0; i < min_u64(exception->parameter_count, ARRAY_SIZE(signal.parameters)); i++)
        signal.parameters[i] = exception->parameters[i];
    // A dumper may fill the stream with a breakpoint at no place, though nothing has happened.
    if (has_context || exception->address || exception->code != STATUS_BREAKPOINT)
        thread->signal = exception_classify(signal);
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
        read_context(arch, minidump_bytes(dump, entry.context.offset, entry.context.size),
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
