// This file finds the glibc mutex for which a thread waits.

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

enum {
    CONTENDED = 2,
    KIND_FLAGS = 0x383, // These flags are the type, the sharing between processes, and elision.
};

// Other waits use a futex too, so all of the fields must fit, and the owner must be a thread.
bool thread_find_mutex(struct target *target, const struct thread *thread,
                       struct native_mutex *mutex)
{
    struct glibc_mutex fields;
    if (thread_system_wait(target, thread, &mutex->address) != SYSTEM_WAIT_FUTEX ||
        mutex->address % sizeof(uint64_t) ||
        error_consume(target_read(target, mutex->address, sizeof(fields), &fields)))
        return false;
    mutex->owner = fields.owner;
    if (fields.state != CONTENDED || !fields.owner || !fields.users ||
        fields.users > target->threads.count || fields.kind & ~(uint32_t)KIND_FLAGS)
        return false;
    vector_each (owner, &target->threads) {
        if (owner->own_id == fields.owner)
            return true;
    }
    return false;
}
