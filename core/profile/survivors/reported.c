#include "core/profile/survivors/reported.h"

#include "core/profile/survivors/conclusion.h"
#include "core/profile/survivors/reported_stacks.h"

#define STEP_NS (20 * NS_PER_MS)
#define CATCH_UP_PATIENCE_NS (30 * NS_PER_SECOND)

struct reported {
    // The hooks are kept here, since the program loses its own if it cannot be reloaded.
    struct live_facet hooks;
    void *feed; // It is NULL once it has ended.

    struct tracked_samples table;
    struct reported_stacks names;
    struct call_stack stack;
    struct cell allocated;
    uint64_t began_ns;    // What the runtime allocated earlier was for the sake of the feed.
    uint64_t collections; // The table has followed, or is younger than, so many collections.
};

static struct cell read_meter(struct reported *source, struct recorder *recorder)
{
    struct meter meter = {0};
    if (error_consume(program_call(recorder->program, "totals", live.meter, &meter)))
        return cell_unknown();
    if (meter.allocated.kind != CELL_UNKNOWN && meter.allocated.bits >= source->allocated.bits) {
        if (source->allocated.kind != CELL_UNKNOWN)
            recorder_tally(recorder)->expected += meter.allocated.bits - source->allocated.bits;
        source->allocated = meter.allocated;
    }
    return meter.collections;
}

static struct error *start(void *state, struct recorder *recorder)
{
    struct reported *source = state;
    source->hooks = recorder->program->runtime.live;
    source->table.keep_ns = recorder->request.keep_ns;
    TRY(program_call(recorder->program, "surviving allocations", live.open_object_feed,
                     &source->feed));
    source->began_ns = monotonic_ns();
    source->collections = read_meter(source, recorder).bits;
    return NULL;
}

static void close_feed(struct reported *source)
{
    if (source->feed)
        source->hooks.close_object_feed(TAKE(source->feed));
}

static void follow_collection(struct tracked_samples *table, const struct object_news *news)
{
    followed_places_move(tracked_places(table), news);
    tracked_settle(table);
    tracked_expire(table, news->time_ns);
}

static struct error *track(struct reported *source, struct recorder *recorder,
                           const struct object_news *news)
{
    const struct reported_allocation *allocation = &news->allocation;
    recorder_tally(recorder)->observed += allocation->weight;
    TRY(reported_stacks_name(&source->names, recorder, allocation, &source->stack));
    return source->stack.frames.count
               ? tracked_add(&source->table, allocation->address, allocation->weight, news->time_ns,
                             &source->stack)
               : NULL;
}

static struct error *take_news(struct reported *source, struct recorder *recorder,
                               uint64_t until_ns, enum news_kind *kind)
{
    struct object_news news;
    TRY(source->hooks.read_object_feed(source->feed, until_ns, &news));
    *kind = news.kind;
    source->collections = max_u64(source->collections, news.collections);
    if (news.kind == NEWS_ALLOCATION && news.time_ns >= source->began_ns)
        return track(source, recorder, &news);
    if (news.kind == NEWS_COLLECTION)
        follow_collection(&source->table, &news);
    if (news.kind == NEWS_LOSS) {
        recorder_tally(recorder)->lost += max_u64(news.lost, 1);
        tracked_void_all(&source->table);
    }
    return news.kind == NEWS_ENDED
               ? error_create(ERROR_NOT_FOUND, "the runtime's events have ended, as they do if "
                                               "coredig is suspended or the process ends")
               : NULL;
}

// A feed that has failed is closed at once, so that the process does no more for it.
static struct error *follow(struct reported *source, struct recorder *recorder, uint64_t until_ns,
                            uint64_t patience_ns, bool *has_caught_up)
{
    uint64_t deadline_ns = monotonic_ns() + patience_ns;
    enum news_kind kind = NEWS_NOTHING;
    struct error *error = NULL;
    while (!error && source->feed && kind != NEWS_CAUGHT_UP && monotonic_ns() < deadline_ns) {
        TRY(progress_check(recorder->program->options.progress));
        error = take_news(source, recorder, until_ns, &kind);
    }
    *has_caught_up = kind == NEWS_CAUGHT_UP;
    if (error && error->code != ERROR_INTERRUPTED) {
        close_feed(source);
        tracked_void_all(&source->table);
    }
    return error;
}

static struct error *step(void *state, struct recorder *recorder)
{
    struct reported *source = state;
    read_meter(source, recorder);
    if (!source->feed)
        return error_create(ERROR_NOT_FOUND, "the runtime's events could no longer be read");
    return follow(source, recorder, UINT64_MAX, STEP_NS, &(bool){false});
}

// The events lag behind the process, and none are sent while it is paused. So the samples are
// brought up to a moment only after it. A collection whose events were all lost shows in the count.
static struct error *catch_up(struct reported *source, struct recorder *recorder, uint64_t time_ns,
                              uint64_t collections, struct sampling_summary *summary)
{
    struct tally before = *recorder_tally(recorder);
    bool has_caught_up = false;
    read_meter(source, recorder);
    AUTO_ERROR struct error *error =
        follow(source, recorder, time_ns, CATCH_UP_PATIENCE_NS, &has_caught_up);
    if (error_is_fatal(error))
        return TAKE(error);
    if (error)
        partial_add(&summary->partial, 0, 0, "%s", error->message);
    struct tally *after = recorder_tally(recorder);
    if (source->feed && (!has_caught_up || source->collections < collections)) {
        tracked_void_all(&source->table);
        after->lost++;
    }
    summary->tally.samples += after->samples - before.samples;
    summary->tally.lost += after->lost - before.lost;
    summary->tally.broken += after->broken - before.broken;
    summary->tally.expected += after->expected - before.expected;
    summary->tally.observed += after->observed - before.observed;
    tracked_expire(&source->table, time_ns);
    return NULL;
}

static struct error *conclude(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling)
{
    struct reported *source = state;
    struct sampling_summary *summary = &sampling->summary;
    AUTO_SURVEY struct survey survey = {0};
    struct survivors survivors = {&source->table, NULL, "some of the runtime's events were lost"};
    AUTO_ERROR struct error *error = wants_stacks ? survey_take(&survey, recorder->program) : NULL;
    if (error_is_fatal(error))
        return TAKE(error);
    if (error) {
        partial_add(&summary->partial, 0, 0,
                    "there is no telling what is still reachable, since %s", error->message);
    } else if (wants_stacks) {
        survivors.survey = &survey;
        TRY(catch_up(source, recorder, survey.time_ns, survey.collections.bits, summary));
    } else {
        TRY(catch_up(source, recorder, monotonic_ns(), 0, summary));
    }
    if (summary->tally.lost)
        partial_add(&summary->partial, 0, 0,
                    "some of the runtime's events were lost, which voids the samples before them; "
                    "give coredig more processor time");
    return survivors_conclude(survivors, recorder, sampling);
}

static void close_source(void *state, struct recorder *recorder)
{
    (void)recorder;
    struct reported *source = state;
    close_feed(source);
    tracked_deinit(&source->table);
    reported_stacks_deinit(&source->names);
    call_stack_deinit(&source->stack);
}

const struct sample_source reported_survivors_source = {
    .title = SURVIVORS_TITLE,
    .if_empty = "No object that was sampled is known to be reachable.",
    .state_size = sizeof(struct reported),
    .start = start,
    .step = step,
    .conclude = conclude,
    .close = close_source,
};
