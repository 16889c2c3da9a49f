#include "core/formats/packed/file_kind.h"
#include "core/target/system.h"
#include "core/target/thread_block.h"

static enum system_wait find_wait(struct target *target, const struct thread *thread,
                                  uint64_t *argument)
{
    return target->arch->kernel->find_wait(target, &thread->registers, argument);
}

static struct error *read_signal_frame(struct target *target, uint64_t context,
                                       struct signal_frame *frame)
{
    return target->arch->kernel->read_signal_frame(target, context, frame);
}

static bool is_c_library(const char *module)
{
    return string_equal(module, "libc") || string_starts_with(module, "libc.") ||
           string_starts_with(module, "ld-musl");
}

static const char *name_signal(const struct signal_record *signal, char name[SIGNAL_NAME_SIZE])
{
    return fatal_signal_name(signal->number, name);
}

static const char *name_code(const struct signal_record *signal)
{
#define CODE(SIGNAL, NAME)                                                                         \
    {                                                                                              \
        SIGNAL, NAME, #NAME                                                                        \
    }
    static const struct {
        int number; // It is 0 for a code that any signal may have.
        int code;
        const char *name;
    } codes[] = {
        CODE(0, SI_USER),         CODE(0, SI_KERNEL),         CODE(0, SI_QUEUE),
        CODE(0, SI_TKILL),        CODE(SIGSEGV, SEGV_MAPERR), CODE(SIGSEGV, SEGV_ACCERR),
        CODE(SIGBUS, BUS_ADRALN), CODE(SIGBUS, BUS_ADRERR),   CODE(SIGBUS, BUS_OBJERR),
        CODE(SIGILL, ILL_ILLOPC), CODE(SIGILL, ILL_ILLOPN),   CODE(SIGILL, ILL_PRVOPC),
        CODE(SIGFPE, FPE_INTDIV), CODE(SIGFPE, FPE_INTOVF),   CODE(SIGFPE, FPE_FLTDIV),
        CODE(SIGFPE, FPE_FLTOVF), CODE(SIGFPE, FPE_FLTINV),
    };
#undef CODE
    array_each (known, codes) {
        if (signal->has_details && known->code == signal->code &&
            (!known->number || known->number == signal->number))
            return known->name;
    }
    return NULL;
}

static void explain_signal(struct target *target, const struct signal_record *signal,
                           struct text *text)
{
    (void)target;
    text_append(text, strsignal(signal->number));
}

const struct system system_linux = {
    .name = "linux",
    .cut_off_remedy = CUT_OFF_REMEDY,
    .full_dump_remedy = "take a full dump, with `snapshot` or createdump -u",
    .residency_remedy = "`snapshot` records it",
    .lost_thread_remedy = "use `snapshot`, or dump the process from inside its container",
    .base_name = path_basename,
    .find_wait = find_wait,
    .find_stack = thread_block_find_stack,
    .is_c_library = is_c_library,
    .name_signal = name_signal,
    .name_code = name_code,
    .read_signal_frame = read_signal_frame,
    .trampoline_name = "<signal handler called>",
    .explain_signal = explain_signal,
};
