#include "core/hangs/sentences.h"

#include <inttypes.h>

struct error *lock_find_type(struct program *program, const struct lock *lock,
                             struct lock_type *type)
{
    struct heap_object object;
    *type = (struct lock_type){0};
    if (lock->title || !lock->object)
        return NULL;
    // A dump that was cut off may have a waiter without its lock, whose type is then unknown.
    struct error *error = heap_read_object(program->heap, lock->object, &object);
    if (error)
        return error_keep_fatal(error);
    type->id = cell_address(object.type->id);
    return heap_type_name(program->heap, object.type, &type->name);
}

struct error *lock_append_name(struct program *program, const struct lock *lock, struct text *text)
{
    struct lock_type type;
    TRY(lock_find_type(program, lock, &type));
    if (lock->kind == LOCK_CLASS)
        text_format(text, "the initialisation of %s", lock->title ? lock->title : "a class");
    else if (lock->kind == LOCK_SAFEPOINT)
        text_append(text, "a safepoint");
    else if (lock->name || lock->title)
        text_format(text, "the %s %s", lock_kind_name(lock->kind),
                    lock->name ? lock->name : lock->title);
    else
        text_format(text, "the %s", type.name ? type.name : lock_kind_name(lock->kind));
    if (lock->object && lock->kind != LOCK_CLASS && lock->kind != LOCK_SAFEPOINT)
        text_format(text, " at 0x%" PRIx64, lock->object);
    return text_check(text);
}

void text_append_own_place(struct text *text, const struct any_thread *thread)
{
    if (!thread->stack->own)
        return;
    text_append(text, " in ");
    text_append_frame(text, thread->stack->own);
}

static struct error *append_step(struct program *program, const struct any_thread *thread,
                                 const struct any_thread *next, const char *indent,
                                 struct text *summary)
{
    const struct lock *lock = thread->awaited;
    text_append(summary, indent);
    text_append_any_thread(summary, thread);
    text_append(summary, " waits");
    text_append_own_place(summary, thread);
    text_format(summary, "\n%s  for ", indent);
    if (lock->kind != LOCK_THREAD) {
        TRY(lock_append_name(program, lock, summary));
        text_append(summary, ", which ");
    }
    text_append_any_thread(summary, next);
    bool runs = lock->kind == LOCK_TASK || lock->kind == LOCK_CLASS;
    text_append(summary, lock->kind == LOCK_THREAD ? " to end\n"
                         : runs                    ? " is running\n"
                         : lock->holder == next    ? " holds\n"
                                                   : " holds for reading\n");
    return NULL;
}

struct error *deadlock_append_steps(struct program *program, const struct deadlock *cycle,
                                    const char *indent, struct text *text)
{
    for (size_t i = 0; i < cycle->count; i++)
        TRY(append_step(program, cycle->threads[i], cycle->threads[(i + 1) % cycle->count], indent,
                        text));
    return text_check(text);
}

void pool_append_name(const struct pool *pool, struct text *text)
{
    if (!pool->counts.object)
        text_append(text, pool->counts.name);
    else if (pool->field)
        text_append(text, pool->field);
    else
        text_format(text, "The %s at 0x%" PRIx64, pool->counts.name, pool->counts.object);
}

void pool_append_blocker(const struct pool *pool, struct text *text)
{
    text_format(text, "%" PRIu64 " of its workers %s", pool->blocked_alike,
                pool->blocked_alike == 1 ? "waits" : "wait");
    if (pool->blocked_by) {
        text_append(text, " in ");
        text_append_function(text, pool->blocked_by);
    }
    if (pool->blocked_in) {
        text_append(text, pool->blocked_by ? ", called by " : " in ");
        text_append_frame(text, pool->blocked_in);
    }
}
