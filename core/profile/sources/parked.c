#include "core/profile/sources/parked.h"

#include "core/stack/frames.h"

#define SHORTEST_ROUND_NS (10 * NS_PER_MS)
#define LONGEST_REST_NS (200 * NS_PER_MS)

enum {
    THREADS_IN_A_ROUND = 16,
    REST_RATIO = 32, // The sampler rests for this many times as long as it has worked.
    MOST_FAILURES = 20,
    TOLERATED_PARTS = 20,
};

struct parked_stack {
    struct call_stack stack; // It is empty if the thread does not count.
    double weight;
    bool is_known;
};

struct round {
    struct parked_sampler *sampler;
    struct recorder *recorder;
    struct lock_judge *judge;
    const struct parked_sample *sample;
};

void parked_sampler_deinit(struct parked_sampler *sampler)
{
    vector_each (parked, &sampler->stacks)
        call_stack_deinit(&parked->stack);
    vector_deinit(&sampler->stacks);
}

static struct error *list_frames(void *source, frame_visitor *visit, void *context)
{
    const struct round *round = source;
    for (size_t i = 0; i < round->sample->frame_count; i++)
        TRY(sampled_each_frame(round->recorder->program, &round->sample->frames[i], visit,
                               context));
    return NULL;
}

static bool is_wanted(const struct recorder *recorder, const struct parked_sample *sample)
{
    const char *glob = recorder->request.thread_glob;
    AUTO_TEXT struct text id = {0};
    text_append_decimal(&id, sample->id);
    return !glob || (sample->name && glob_match(glob, sample->name)) ||
           string_equal(glob, text_string(&id));
}

static struct error *name_stack(struct round *round, struct parked_stack *parked)
{
    struct recorder *recorder = round->recorder;
    const struct parked_sample *sample = round->sample;
    struct call_stack *stack = &parked->stack;
    AUTO_TEXT struct text wait = {0};
    if (recorder->request.by_thread)
        TRY(recorder_push(recorder, stack, "[virtual threads]", FRAME_THREAD));
    TRY(stack_namer_list(&recorder->namer, recorder->program, list_frames, round, stack));
    if (round->judge && !sample->lock)
        return lock_judge_cut(round->judge, recorder, false, stack, &parked->is_known);
    if (sample->can_run && !round->judge)
        text_append(&wait, "[waiting for a carrier]");
    else if (sample->lock)
        text_format(&wait, "[%s]", sample->lock);
    return wait.length ? recorder_push(recorder, stack, text_string(&wait), FRAME_WAIT) : NULL;
}

static struct error *keep_sample(void *context, const struct parked_sample *sample)
{
    struct round *round = context;
    struct parked_sampler *sampler = round->sampler;
    if (sampler->stack_count == sampler->stacks.count)
        TRY(vector_push(&sampler->stacks, (struct parked_stack){0}));
    struct parked_stack *parked = &sampler->stacks.items[sampler->stack_count++];
    parked->weight = sample->weight;
    parked->is_known = sample->frame_count > 0;
    parked->stack.frames.count = 0;
    parked->stack.is_broken = false;
    if (!parked->is_known || !is_wanted(round->recorder, sample))
        return NULL;
    round->recorder->has_wanted_thread = true;
    round->sample = sample;
    return name_stack(round, parked);
}

static struct error *record_round(struct parked_sampler *sampler, struct recorder *recorder,
                                  uint64_t span_ns)
{
    struct tally *tally = recorder_tally(recorder);
    for (size_t i = 0; i < sampler->stack_count; i++) {
        const struct parked_stack *parked = &sampler->stacks.items[i];
        uint64_t weight = (uint64_t)(parked->weight * (double)span_ns);
        tally->expected += weight;
        sampler->whole_ns += (double)weight;
        sampler->unread_ns += parked->is_known ? 0 : (double)weight;
        if (!parked->is_known)
            continue;
        tally->observed += weight;
        tally->samples += parked->stack.frames.count > 0;
        tally->broken += parked->stack.is_broken;
        TRY(recorder_add(recorder, &parked->stack, weight));
    }
    return NULL;
}

struct error *parked_sampler_step(struct parked_sampler *sampler, struct recorder *recorder,
                                  struct lock_judge *judge, bool is_forced)
{
    struct program *program = recorder->program;
    uint64_t now_ns = monotonic_ns();
    if ((now_ns < sampler->due_ns && !is_forced) || recorder->has_ended ||
        !program_offers(program, live.sample_parked))
        return NULL;
    uint64_t before_ns = thread_cpu_ns();
    struct round round = {.sampler = sampler, .recorder = recorder, .judge = judge};
    struct parked_survey survey = {.wanted = THREADS_IN_A_ROUND,
                                   .round = sampler->rounds++,
                                   .wants_names = recorder->request.thread_glob != NULL,
                                   .visit = keep_sample,
                                   .context = &round};
    sampler->stack_count = 0;
    struct error *error = program->runtime.live.sample_parked(program->instance, &survey);
    uint64_t worked_ns = thread_cpu_ns() - before_ns;
    sampler->worked_ns += worked_ns;
    sampler->due_ns = now_ns + min_u64(max_u64(worked_ns * REST_RATIO, SHORTEST_ROUND_NS),
                                       max_u64(LONGEST_REST_NS, worked_ns * 4));
    sampler->failures = error ? sampler->failures + 1 : 0;
    if (survey.omission)
        sampler->omission = survey.omission;
    if (sampler->failures == MOST_FAILURES || (is_forced && sampler->failures == sampler->rounds))
        sampler->omission = "the runtime's lists of them could not be read while it ran";
    if (error)
        return error_keep_fatal(error);
    uint64_t span_ns = now_ns - sampler->counted_ns;
    sampler->counted_ns = now_ns;
    return record_round(sampler, recorder, span_ns);
}

void parked_sampler_conclude(const struct parked_sampler *sampler, struct sampling *sampling)
{
    if (sampler->whole_ns > 0)
        sampling_remark(sampling, "Those of virtual threads without a carrier are estimates.");
    if (sampler->unread_ns > sampler->whole_ns / TOLERATED_PARTS)
        partial_add(
            &sampling->summary.partial, 0, 0,
            "%.0f%% of the waits of virtual threads are missing, since those threads moved or "
            "resumed as they were read",
            100 * sampler->unread_ns / sampler->whole_ns);
    if (sampler->omission)
        partial_add(&sampling->summary.partial, 0, 0,
                    "the waits of virtual threads are missing, since %s", sampler->omission);
}
