#include "core/profile/recording/recorder.h"

#include "core/lifecycle/lifecycle.h"
#include "core/stack/thread_label.h"
#include "core/target/linux/live.h"
#include "core/target/linux/procfs.h"
#include "core/trace/process.h"

#define SOONEST_REFRESH_NS (20 * NS_PER_MS)

enum {
    MOST_LABELS = 10000
};

struct error *recorder_init(struct recorder *recorder, uint64_t pid,
                            const struct program_options *options,
                            const struct sampling_request *request)
{
    *recorder = (struct recorder){.request = *request,
                                  .namer.keeps_base = request->keeps_base,
                                  .history.keep_ns = request->keep_ns,
                                  .refreshed_ns = monotonic_ns(),
                                  .seed = (unsigned)monotonic_ns()};
    if (request->thread_glob)
        recorder->request.thread_glob =
            ALLOCATED(arena_string(&recorder->arena, request->thread_glob));
    if (request->event)
        recorder->request.event = ALLOCATED(arena_string(&recorder->arena, request->event));
    // The frame that the history needs when it is full is the first, so it can always be had.
    uint32_t other;
    TRY(stack_namer_intern(&recorder->namer, OTHER_STACKS, FRAME_OTHER, &other));
    TRY(process_open(pid, options, &recorder->program));
    recorder->loads = recorder->program->loads;
    return stack_namer_prepare(recorder->program);
}

void recorder_deinit(struct recorder *recorder)
{
    perf_events_deinit(&recorder->events);
    program_destroy(recorder->program);
    sampled_threads_deinit(&recorder->threads);
    stack_namer_deinit(&recorder->namer);
    kernel_symbols_deinit(&recorder->kernel);
    history_deinit(&recorder->history);
    free(recorder->rest.buffer);
    arena_deinit(&recorder->arena);
}

struct error *recorder_refresh(struct recorder *recorder, uint64_t least_age_ns)
{
    struct program *program = recorder->program;
    struct process_usage usage;
    if (monotonic_ns() - recorder->refreshed_ns < least_age_ns || recorder->has_ended)
        return NULL;
    recorder->has_ended = error_consume(procfs_read_usage(program->target->pid, &usage));
    TRY(error_keep_fatal(process_refresh(program)));
    stack_namer_forget(&recorder->namer, recorder->loads != program->loads);
    recorder->loads = program->loads;
    recorder->refreshed_ns = monotonic_ns();
    return NULL;
}

struct draining {
    struct recorder *recorder;
    thread_record_visitor *visit;
    void *context;
};

static struct error *follow_record(void *context, const struct perf_record *record)
{
    const struct draining *draining = context;
    struct recorder *recorder = draining->recorder;
    struct sampled_thread *thread;
    if (record->kind == RECORD_LOST) {
        recorder_tally(recorder)->lost += record->lost;
        return draining->visit(draining->context, record, NULL);
    }
    if (record->pid != recorder->threads.pid)
        return NULL;
    TRY(sampled_threads_follow(&recorder->threads, record, &thread));
    TRY(draining->visit(draining->context, record, thread));
    if (record->kind == RECORD_THREAD_ENDED)
        sampled_threads_end(&recorder->threads, thread);
    return NULL;
}

struct error *recorder_drain(struct recorder *recorder, thread_record_visitor *visit, void *context)
{
    TRY(perf_events_drain(&recorder->events, recorder->program->target->arch, follow_record,
                          &(struct draining){recorder, visit, context}));
    return sampled_threads_sweep(&recorder->threads);
}

// The runtime has the whole name. Its list of threads is read anew for a thread that it lacks.
static const char *find_whole_name(struct recorder *recorder, const struct sampled_thread *thread)
{
    struct program *program = recorder->program;
    struct managed_thread managed = {0};
    if (!program_offers(program, threads.describe_thread))
        return thread->name;
    if (monotonic_ns() - recorder->threads_read_ns > SOONEST_REFRESH_NS) {
        program_invalidate(program);
        recorder->threads_read_ns = monotonic_ns();
    }
    error_destroy(
        program->runtime.threads.describe_thread(program->instance, thread->own_id, &managed));
    return managed.name && *managed.name ? managed.name : thread->name;
}

struct error *recorder_label(struct recorder *recorder, struct sampled_thread *thread)
{
    const struct sampling_request *request = &recorder->request;
    if (thread->is_labelled)
        return NULL;
    const char *name =
        request->by_thread || request->thread_glob ? find_whole_name(recorder, thread) : NULL;
    AUTO_TEXT struct text label = {0};
    text_append_decimal(&label, thread->id);
    thread->is_labelled = true;
    thread->is_wanted = !request->thread_glob || glob_match(request->thread_glob, name) ||
                        string_equal(request->thread_glob, text_string(&label));
    recorder->has_wanted_thread |= thread->is_wanted;
    if (!request->by_thread || !thread->is_wanted)
        return NULL;
    text_truncate(&label, 0);
    if (++recorder->labels > MOST_LABELS) {
        text_append(&label, "[later threads]");
    } else {
        text_append(&label, "thread ");
        text_append_thread(&label, thread->id, name);
    }
    return stack_namer_intern(&recorder->namer, text_string(&label), FRAME_THREAD, &thread->label);
}

struct error *recorder_begin_stack(struct recorder *recorder, struct sampled_thread *thread,
                                   struct call_stack *stack)
{
    TRY(recorder_label(recorder, thread));
    stack->frames.count = 0;
    stack->is_broken = false;
    return recorder->request.by_thread && thread->is_wanted
               ? vector_push(&stack->frames, thread->label)
               : NULL;
}

struct error *recorder_push(struct recorder *recorder, struct call_stack *stack, const char *name,
                            enum frame_kind kind)
{
    uint32_t frame;
    TRY(stack_namer_intern(&recorder->namer, name, kind, &frame));
    return vector_push(&stack->frames, frame);
}

static struct error *push_kernel_frames(struct recorder *recorder, struct bytes frames,
                                        struct call_stack *stack)
{
    TRY(recorder_push(recorder, stack, KERNEL_FRAME, FRAME_KERNEL));
    for (size_t end = frames.size; end > 0; end -= sizeof(uint64_t)) {
        uint64_t address = load_u64(frames.data + end - sizeof(uint64_t));
        // A mark comes first, and then the instruction that was running.
        bool is_return_address = end > 2 * sizeof(uint64_t);
        const char *name = kernel_symbols_find(&recorder->kernel, address - is_return_address);
        AUTO_TEXT struct text marked = {0};
        if (address >= PERF_CONTEXT_MAX || !name)
            continue;
        // The suffix is that of other flame graphs, and keeps the kernel's `read` from libc's.
        text_format(&marked, "%s_[k]", name);
        TRY(recorder_push(recorder, stack, text_string(&marked), FRAME_KERNEL));
    }
    return NULL;
}

static struct error *unwind_copy(struct recorder *recorder, const struct perf_record *sample,
                                 const struct thread *thread, sample_inspector *inspect,
                                 void *context, struct call_stack *stack)
{
    struct target *target = recorder->program->target;
    CLEANUP(stack_copy_deinit) struct stack_copy copy;
    stack_copy_init(&copy, target, sample, &recorder->rest);
    // Code and the runtime's records of it hold still for as long as one stack takes.
    live_target_set_steady(target, true);
    struct error *error = inspect ? inspect(context, thread) : NULL;
    if (!error)
        error = stack_namer_unwind(&recorder->namer, recorder->program, thread, stack);
    live_target_set_steady(target, false);
    return error;
}

struct error *recorder_unwind(struct recorder *recorder, const struct perf_record *sample,
                              struct sampled_thread *thread, sample_inspector *inspect,
                              void *context, struct call_stack *stack)
{
    const struct target *target = recorder->program->target;
    TRY(recorder_begin_stack(recorder, thread, stack));
    if (!thread->is_wanted)
        return NULL;
    struct thread sampled = sample->thread;
    sampled.own_id = thread->own_id;
    if (registers_have(&sampled.registers, target->arch->pc)) {
        size_t labels = stack->frames.count;
        TRY(unwind_copy(recorder, sample, &sampled, inspect, context, stack));
        // The process may have mapped new code since its mappings were read.
        if (stack->is_broken && recorder->refreshed_ns < sample->time_ns &&
            monotonic_ns() - recorder->refreshed_ns > SOONEST_REFRESH_NS) {
            stack->frames.count = labels;
            TRY(recorder_refresh(recorder, 0));
            TRY(unwind_copy(recorder, sample, &sampled, inspect, context, stack));
        }
    }
    recorder_tally(recorder)->samples++;
    recorder_tally(recorder)->broken += stack->is_broken;
    return sample->is_in_kernel ? push_kernel_frames(recorder, sample->kernel_frames, stack) : NULL;
}

void recorder_cut_to_managed(const struct recorder *recorder, struct call_stack *stack)
{
    for (size_t count = stack->frames.count; count > 0; count--) {
        if (frame_kind_is_managed(recorder_frame(recorder, stack->frames.items[count - 1])->kind)) {
            stack->frames.count = count;
            return;
        }
    }
}

struct error *recorder_add(struct recorder *recorder, const struct call_stack *stack,
                           uint64_t weight)
{
    return weight ? history_add(&recorder->history, stack, 0, weight) : NULL;
}

struct error *recorder_add_hot_spot(struct recorder *recorder, const struct perf_record *sample,
                                    const struct sampled_thread *thread, uint64_t weight)
{
    uint64_t address = sample->thread.registers.values[recorder->program->target->arch->pc];
    return thread->is_wanted && !sample->is_in_kernel
               ? history_add_hot_spot(&recorder->history, address, weight)
               : NULL;
}

uint64_t recorder_vary(struct recorder *recorder, uint64_t mean)
{
    return mean / 2 + (uint64_t)((double)mean * rand_r(&recorder->seed) / RAND_MAX);
}
