#include "runtimes/dotnet/waiters.h"

#include <inttypes.h>

#include "core/stack/frames.h"

enum {
    MOST_CANDIDATES = 8,
    DEEPEST_WAIT = 32,
    LARGEST_FRAMES = 64 * 1024,
};

enum wait_kind {
    NOT_WAITING,
    WAITING_IN_RUNTIME,
    WAITING_IN_LOCK,
};

// The frames of a wait, from the top of a stack.
struct wait {
    const char *runtime; // its module's name
    enum wait_kind kind;
    unsigned depth;
    bool is_native_so_far;
    uint64_t end;
    VECTOR(uint64_t) words;
};

static bool enters_monitor(const struct frame *frame)
{
    // Before .NET 10 the program calls the runtime itself, with no frame of Monitor's.
    return !frame->function || !starts_with(frame->function, "System.Threading.") ||
           glob_match("System.Threading.Monitor.*Enter*", frame->function);
}

static struct error *consider_frame(void *context, const struct frame *frame)
{
    struct wait *wait = context;
    bool is_own =
        frame_is_in_c_library(frame) || (frame->module && equal(frame->module, wait->runtime));
    if (wait->is_native_so_far && wait->depth > 0 && frame->is_managed && enters_monitor(frame))
        wait->kind = WAITING_IN_RUNTIME;
    if (wait->kind != NOT_WAITING) {
        wait->end = frame->stack_pointer;
        return error_stop();
    }
    if ((wait->depth++ == 0 && !frame_is_in_c_library(frame)) || wait->depth > DEEPEST_WAIT)
        return error_stop();
    wait->is_native_so_far &= is_own && !frame->is_managed;
    if (frame->function && !frame->is_inlined &&
        glob_match("System.Threading.Lock.Try*Slow", frame->function))
        wait->kind = WAITING_IN_LOCK;
    const struct registers *registers = &frame->physical->registers;
    for (unsigned number = 0; number < MOST_REGISTERS; number++) {
        if (registers_have(registers, number))
            TRY(vector_push(&wait->words, registers->values[number]));
    }
    return NULL;
}

static struct error *read_wait(struct program *program, const struct thread *thread,
                               const char *runtime, struct wait *wait)
{
    struct partial ending = {0};
    wait->runtime = runtime;
    wait->is_native_so_far = runtime[0] != '\0';
    TRY(error_ignore(stack_each_frame(program, thread, consider_frame, wait, &ending), ERROR_STOP));
    uint64_t top = thread->registers.values[program->target->arch->sp];
    for (uint64_t slot = top; slot < min_u64(wait->end, top + LARGEST_FRAMES);
         slot += sizeof(slot)) {
        uint64_t word;
        TRY(target_read_word(program->target, slot, &word));
        TRY(vector_push(&wait->words, word));
    }
    return NULL;
}

static bool points_to(const struct wait *wait, const struct fat_lock *lock)
{
    vector_each (word, &wait->words) {
        array_each (sign, lock->signs) {
            if (*word >= sign->start && *word < sign->end)
                return true;
        }
    }
    return false;
}

struct waiter {
    uint64_t thread;
    size_t candidates[MOST_CANDIDATES];
    size_t count;
    bool is_placed;
};

typedef VECTOR(struct waiter) waiters;

static struct error *add_waiter(struct program *program, const struct thread *thread,
                                const char *runtime, const fat_locks *locks, waiters *all)
{
    struct wait wait = {0};
    struct waiter waiter = {.thread = thread->own_id};
    struct error *error = read_wait(program, thread, runtime, &wait);
    for (size_t i = 0; wait.end && i < locks->count && waiter.count < MOST_CANDIDATES; i++) {
        const struct fat_lock *lock = &locks->items[i];
        if (lock->waiters && lock->owner != waiter.thread &&
            lock->is_native == (wait.kind == WAITING_IN_RUNTIME) && points_to(&wait, lock))
            waiter.candidates[waiter.count++] = i;
    }
    vector_deinit(&wait.words);
    TRY(error_keep_fatal(error));
    return waiter.count > 0 ? vector_push(all, waiter) : NULL;
}

// A word may be stale, so a thread can point to several locks. Those whose waiters have all been
// found are ruled out, until one is left.
static bool place(struct waiter *waiter, const fat_locks *locks, uint64_t *found)
{
    size_t open = 0;
    size_t chosen = waiter->candidates[0];
    for (size_t i = 0; i < waiter->count; i++) {
        if (found[waiter->candidates[i]] < locks->items[waiter->candidates[i]].waiters) {
            chosen = waiter->candidates[i];
            open++;
        }
    }
    if (waiter->is_placed || (open != 1 && waiter->count > 1))
        return false;
    waiter->candidates[0] = chosen;
    waiter->is_placed = true;
    found[chosen]++;
    return true;
}

struct error *waiters_find(struct program *program, const fat_locks *locks, lock_visitor *visit,
                           void *context, struct partial *partial)
{
    struct runtime_description runtime;
    AUTO_VECTOR waiters all = {0};
    AUTO_FREE uint64_t *found = ALLOCATED(calloc(locks->count + 1, sizeof(*found)));
    bool has_native = false;
    program_describe(program, &runtime);
    vector_each (lock, locks)
        has_native |= lock->is_native;
    vector_each (thread, &program->target->threads)
        TRY(add_waiter(program, thread, has_native ? runtime.module->name : "", locks, &all));
    for (bool changed = true; changed;) {
        changed = false;
        vector_each (waiter, &all)
            changed |= place(waiter, locks, found);
    }
    vector_each (waiter, &all) {
        const struct fat_lock *lock = &locks->items[waiter->candidates[0]];
        struct lock_use use = {lock->object, lock->kind, true, waiter->thread, {0}};
        if (waiter->is_placed)
            TRY(visit(context, &use));
    }
    for (size_t i = 0; i < locks->count; i++) {
        if (found[i] != locks->items[i].waiters)
            partial_add(partial, locks->items[i].object, 0,
                        "the lock at 0x%" PRIx64 " counts %" PRIu64 " waiters, but %" PRIu64
                        " threads were found to wait for it",
                        locks->items[i].object, locks->items[i].waiters, found[i]);
    }
    return NULL;
}
