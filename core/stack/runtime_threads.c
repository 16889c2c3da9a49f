#include "core/stack/runtime_threads.h"

#include <inttypes.h>

#include "core/target/system.h"

struct check {
    const struct target *target;
    struct map threads; // The keys are the threads' own ids.
    struct partial *partial;
    bool are_matched;
};

static struct error *check_thread(void *context, uint64_t id)
{
    struct check *check = context;
    const struct target *target = check->target;
    const struct thread *thread = id ? map_get(&check->threads, id) : NULL;
    check->are_matched &= thread != NULL;
    if (!thread) {
        partial_add(check->partial, 0, 0,
                    "the runtime's thread %" PRIu64 " cannot be matched to any of the dump's, "
                    "so what it holds and waits for may be missing; %s",
                    id, system_of(target)->lost_thread_remedy);
        return NULL;
    }
    uint64_t block = thread->registers.values[target->arch->thread_pointer];
    if (vector_find_range(&target->zeroed, block))
        partial_add(check->partial, 0, 0, "thread %" PRIu64 " " ZEROED_STACK_EXPLANATION,
                    thread->id);
    return NULL;
}

static struct error *check_all(struct program *program, struct check *check)
{
    vector_each (thread, &program->target->threads) {
        if (thread->own_id)
            TRY(map_put(&check->threads, thread->own_id, thread));
    }
    return program->runtime.threads.thread_ids(program->instance, check_thread, check);
}

struct error *runtime_threads_check(struct program *program, struct partial *partial,
                                    bool *are_matched)
{
    struct check check = {.target = program->target, .partial = partial, .are_matched = true};
    struct error *error =
        program_offers(program, threads.thread_ids) ? check_all(program, &check) : NULL;
    map_deinit(&check.threads);
    *are_matched = check.are_matched && !error;
    return partial_go_on_without(partial, "of the runtime's threads", error);
}
