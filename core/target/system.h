// A struct system has what differs between operating systems. A calling convention depends on the
// processor too, so it is part of the target's struct arch.
#pragma once

#include "core/api/code.h"
#include "core/base/signal_names.h"
#include "core/target/target.h"

struct system {
    const char *name; // This is the `system` of `info`.

    // Each of these ends a message, after a semicolon.
    const char *cut_off_remedy;
    const char *full_dump_remedy;
    const char *residency_remedy; // This says what records the pages that are resident.
    const char *lost_thread_remedy;

    // These are as target_base_name(), thread_system_wait() and thread_find_stack().
    const char *(*base_name)(const char *path);
    enum system_wait (*find_wait)(struct target *target, const struct thread *thread,
                                  uint64_t *argument);
    struct address_range (*find_stack)(struct target *target, const struct thread *thread);

    // This says whether a module of this name is the C library, or lies between it and the kernel.
    bool (*is_c_library)(const char *module);

    // The name reads "SIGSEGV" or "STATUS_ACCESS_VIOLATION". It is NULL unless the signal is fatal.
    const char *(*name_signal)(const struct signal_record *signal, char name[SIGNAL_NAME_SIZE]);

    // The name reads "SEGV_MAPERR" or "write". It is NULL if the code is unknown.
    const char *(*name_code)(const struct signal_record *signal);

    // This appends what the signal means, in words that hold no data of the process but names.
    void (*explain_signal)(struct target *target, const struct signal_record *signal,
                           struct text *text);

    // This is signal_frame_read().
    struct error *(*read_signal_frame)(struct target *target, uint64_t context,
                                       struct signal_frame *frame);

    // A stack shows this for the frame from which the kernel calls a handler. If it is NULL, the
    // frame keeps its function's name.
    const char *trampoline_name;

    // This function is called for an exception that nothing has handled. It is NULL if there is no
    // such function, and so is the next member.
    const char *last_handler;

    // This looks up the thread's stack, from `start` on, for an exception that is being handled. It
    // gives the thread that exception as its signal, and the registers with which it raised it.
    bool (*find_exception)(struct target *target, uint64_t start, struct thread *raiser);
};

extern const struct system system_linux;
extern const struct system system_windows;

static inline const struct system *system_of(const struct target *target)
{
    return target->system == SYSTEM_WINDOWS ? &system_windows : &system_linux;
}
