// This file finds the C library's mutex for which a thread waits.

#include "core/api/hangs.h"

#include "core/target/target.h"

// A pthread_mutex_t begins so on every 64-bit processor.
struct glibc_mutex {
    uint32_t state;
    uint32_t recursions;
    uint32_t owner;
    uint32_t users;
    uint32_t kind;
};

// musl records no owner in a mutex of the default kind.
struct musl_mutex {
    uint32_t kind;
    uint32_t state; // Threads wait on this member, which has the owner's id.
    uint32_t waiters;
};

#define MUSL_HAS_WAITERS 0x80000000

enum {
    MUSL_OWNED_KINDS = 0x7, // These are recursive, error-checking and robust.
    MUSL_SHARED = 0x80,
    CONTENDED = 2,
    KIND_FLAGS = 0x383, // These flags are the type, the sharing between processes, and elision.
};

// These two give the owner, or 0 if the futex is not that of such a mutex.
static uint32_t read_glibc_owner(struct target *target, uint64_t address)
{
    struct glibc_mutex fields;
    return !error_consume(target_read(target, address, sizeof(fields), &fields)) &&
                   fields.state == CONTENDED && fields.users &&
                   fields.users <= target->threads.count && !(fields.kind & ~(uint32_t)KIND_FLAGS)
               ? fields.owner
               : 0;
}

static uint32_t read_musl_owner(struct target *target, uint64_t address)
{
    struct musl_mutex fields;
    return !error_consume(target_read(target, address, sizeof(fields), &fields)) &&
                   fields.state & MUSL_HAS_WAITERS && fields.waiters - 1 < target->threads.count &&
                   fields.kind & MUSL_OWNED_KINDS &&
                   !(fields.kind & ~(uint32_t)(MUSL_OWNED_KINDS | MUSL_SHARED))
               ? fields.state & ~MUSL_HAS_WAITERS
               : 0;
}

// Other waits use a futex too, so all of the fields must fit, and the owner must be a thread.
bool thread_find_mutex(struct target *target, const struct thread *thread,
                       struct native_mutex *mutex)
{
    uint64_t futex;
    if (thread_system_wait(target, thread, &futex) != SYSTEM_WAIT_FUTEX)
        return false;
    mutex->address = align_down(futex, sizeof(uint64_t));
    mutex->owner = futex == mutex->address ? read_glibc_owner(target, mutex->address)
                                           : read_musl_owner(target, mutex->address);
    vector_each (owner, &target->threads) {
        if (mutex->owner && owner->own_id == mutex->owner)
            return true;
    }
    return false;
}
