#include "core/threads/census.h"

#include "core/stack/runtime_threads.h"
#include "core/stack/thread_label.h"

void census_deinit(struct census *census)
{
    vector_deinit(&census->all);
    vector_deinit(&census->parked);
    map_deinit(&census->by_runtime_id);
    arena_deinit(&census->arena);
}

static struct error *add_thread(struct census *census, uint64_t runtime_id,
                                const struct any_thread *thread)
{
    struct any_thread *kept = ALLOCATED(arena_copy(&census->arena, thread, 1, sizeof(*thread)));
    TRY(vector_push(&census->all, kept));
    return runtime_id ? map_put(&census->by_runtime_id, runtime_id, kept) : NULL;
}

// Unless all of the runtime's threads are matched, one that it does not know may still be its own.
static struct error *add_platform(struct census *census, const struct thread *platform,
                                  bool are_matched)
{
    struct any_thread thread = {.id = platform->id, .platform = platform};
    struct error *error = program_call(census->program, "threads", threads.describe_thread,
                                       platform->own_id, &thread.managed);
    thread.is_described = !error && (thread.managed.is_managed || are_matched);
    TRY(error_keep_fatal(error));
    thread.name = thread.managed.name ? thread.managed.name : platform->name;
    return add_thread(census, platform->own_id, &thread);
}

static struct error *add_virtual(struct census *census, const struct virtual_thread *virtual,
                                 struct any_thread *carrier)
{
    struct any_thread thread = {
        .id = virtual->id,
        .name = virtual->name,
        .is_virtual = true,
        .managed = {.is_managed = true,
                    .state = virtual->state,
                    .managed_id = cell_unsigned(virtual->id),
                    .object = virtual->object,
                    .pinned_by = carrier ? carrier->managed.pinned_by : NULL},
        .is_described = true,
        .platform = carrier ? carrier->platform : NULL,
        .partner = carrier,
    };
    TRY(add_thread(census, virtual->id | VIRTUAL_THREAD, &thread));
    if (carrier)
        carrier->partner = *vector_last(&census->all);
    return NULL;
}

struct error *census_init(struct census *census, struct program *program, struct partial *partial)
{
    bool are_matched;
    census->program = program;
    // A file that lists its threads among its objects may have lost some of both.
    if (program->heap && program_offers(program, threads.listed_frames) && !is_partial(partial))
        partial_merge(partial, &heap_description(program->heap)->omission);
    TRY(runtime_threads_check(program, partial, &are_matched));
    vector_each (thread, &program->target->threads)
        TRY(add_platform(census, thread, are_matched));
    for (size_t i = 0, platforms = census->all.count; i < platforms; i++) {
        struct any_thread *carrier = census->all.items[i];
        if (carrier->managed.mounted.id)
            TRY(add_virtual(census, &carrier->managed.mounted, carrier));
    }
    return NULL;
}

struct error *census_add_parked(struct census *census, struct partial *partial)
{
    struct program *program = census->program;
    AUTO_VECTOR virtual_threads found = {0};
    if (!program_offers(program, threads.virtual_threads))
        return NULL;
    TRY(partial_go_on_without(
        partial, "virtual threads",
        program->runtime.threads.virtual_threads(program->instance, &found, partial)));
    vector_sort_by_key(&found);
    vector_each (thread, &found) {
        if (census_find(census, thread->id | VIRTUAL_THREAD))
            continue;
        TRY(vector_push(&census->parked, *thread));
        TRY(add_virtual(census, thread, NULL));
    }
    return NULL;
}

// A carrier's stack has two parts, which the frame that mounted its virtual thread divides.
struct stack_part {
    frame_visitor *visit;
    void *context;
    bool is_virtual;
    bool is_in_carrier;
};

static struct error *visit_in_part(void *context, const struct frame *frame)
{
    struct stack_part *part = context;
    part->is_in_carrier |= frame->physical->has_mounted;
    if (part->is_virtual == part->is_in_carrier)
        return part->is_virtual ? error_stop() : NULL;
    return part->visit(part->context, frame);
}

struct error *any_thread_each_frame(struct program *program, const struct any_thread *thread,
                                    bool with_mounted, frame_visitor *visit, void *context,
                                    struct partial *partial)
{
    if (!thread->platform)
        return parked_each_frame(program, thread->managed.object, visit, context, partial);
    if (!thread->partner || (with_mounted && !thread->is_virtual))
        return stack_each_frame(program, thread->platform, visit, context, partial);
    struct stack_part part = {visit, context, thread->is_virtual, false};
    struct error *error =
        stack_each_frame(program, thread->platform, visit_in_part, &part, partial);
    if (part.is_in_carrier)
        return part.is_virtual ? error_ignore(error, ERROR_STOP) : error;
    // The carrier had not yet entered its virtual thread, or had just left it.
    return error || part.is_virtual
               ? error
               : stack_each_frame(program, thread->platform, visit, context, partial);
}

void text_append_any_thread(struct text *text, const struct any_thread *thread)
{
    text_append(text, thread->is_virtual ? "virtual thread " : "thread ");
    text_append_thread(text, thread->id, thread->name);
}
