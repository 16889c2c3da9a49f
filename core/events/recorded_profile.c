#include "core/events/recorded_profile.h"

#include <math.h>
#include <stdio.h>

#include "core/base/percent.h"
#include "core/events/stack_tree.h"
#include "core/events/trends.h"
#include "core/profile/survivors/conclusion.h"

enum {
    ACCOUNTING_SLICES = 1 << 14,
    TOLERATED_PERCENT = 5,
    TOLERATED_DEVIATIONS = 4, // Chance alone may leave the samples so far short of a total.
    TOLERATED_DOUBT_PERCENT = 10,
    LEAST_DOUBTFUL_BYTES = 8 * MIB, // Less than this may be a few threads' buffers.
};

#define TIME_KINDS                                                                                 \
    (OBSERVATION_BIT(OBSERVED_LOCK_WAIT) | OBSERVATION_BIT(OBSERVED_OTHER_WAIT) |                  \
     OBSERVATION_BIT(OBSERVED_IO))

static const struct topic {
    enum observation_kind kind;
    enum weight_unit unit;
    const char *title;
    const char *event;
    const char *if_empty;
} topics[] = {
    [TOPIC_CPU] = {OBSERVED_RUNNING, WEIGHT_SAMPLES, "CPU", "cpu-clock", ""},
    [TOPIC_WALL] = {OBSERVED_WALL, WEIGHT_MICROSECONDS, "Wall-clock time", "wall", ""},
    [TOPIC_LOCKS] = {OBSERVED_LOCK_WAIT, WEIGHT_MICROSECONDS, "Waits for locks", "lock",
                     "No thread was seen to wait for a lock."},
    [TOPIC_IO] = {OBSERVED_IO, WEIGHT_MICROSECONDS, "Reads and writes", "io",
                  "No thread was seen to read or write."},
    [TOPIC_ALLOCATION] = {OBSERVED_ALLOCATION, WEIGHT_BYTES, "Allocation", "allocation", ""},
    [TOPIC_SURVIVORS] = {OBSERVED_SURVIVOR, WEIGHT_BYTES, SURVIVORS_TITLE, "allocation",
                         "No object that was sampled is known to have survived."},
};

// A thread existed at least from the first time that it was seen to the last.
struct presence {
    uint64_t from_ns;
    uint64_t to_ns;
};

struct profiling {
    const struct excerpt *excerpt;
    const struct recorded_request *request;
    struct sampling *sampling;
    struct stack_tree tree;
    uint64_t stackless; // So much of what was observed has no stack.
    uint64_t doubtful;  // So many bytes may be those of other code, for the reason in `doubt`.
    const char *doubt;
    double unsampled; // The recorder counted so many bytes beyond its samples, in the excerpt.
    const char *why_unsampled;

    // A total may cover only a part of the excerpt, so what was observed is kept by time too.
    struct slices slices;
    double *observed;

    struct map presences;
    struct map weight_places; // This maps a slice and a node to their weight's index, plus one.
    struct text leaf;
    struct arena arena;
};

static void profiling_deinit(struct profiling *profiling)
{
    stack_tree_deinit(&profiling->tree);
    map_deinit(&profiling->presences);
    map_deinit(&profiling->weight_places);
    text_deinit(&profiling->leaf);
    arena_deinit(&profiling->arena);
}

static struct error *add_timed_weight(struct profiling *profiling, size_t slice, uint32_t node,
                                      uint64_t weight)
{
    timed_weights *weights = profiling->request->weights;
    uint64_t key = (uint64_t)slice << 32 | node;
    uintptr_t place = (uintptr_t)map_get(&profiling->weight_places, key);
    if (!place) {
        TRY(vector_push(weights, (struct timed_weight){(uint32_t)slice, node, 0}));
        place = weights->count;
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        TRY(map_put(&profiling->weight_places, key, (void *)place));
    }
    weights->items[place - 1].weight += (double)weight;
    return NULL;
}

static bool lasts(const struct observation *observation)
{
    return OBSERVATION_BIT(observation->kind) & TIME_KINDS;
}

static struct error *share_out(struct profiling *profiling, const struct observation *observation,
                               uint32_t node, uint64_t weight)
{
    struct slices slices = profiling->request->slices;
    uint64_t from_ns = observation->occurrence.time_ns;
    uint64_t to_ns = occurrence_end(&observation->occurrence);
    if (!lasts(observation))
        return add_timed_weight(profiling, slice_at(slices, from_ns), node, weight);
    for (size_t i = slice_at(slices, from_ns); i <= slice_at(slices, to_ns); i++)
        TRY(add_timed_weight(profiling, i, node, slice_overlap(slices, i, from_ns, to_ns)));
    return NULL;
}

static struct error *note_presence(struct profiling *profiling, const struct occurrence *occurrence)
{
    uint64_t key = occurrence->thread->id * 2 + occurrence->thread->is_virtual;
    struct presence *presence = map_get(&profiling->presences, key);
    if (!presence) {
        presence = ALLOCATED(arena_new(&profiling->arena, struct presence, 1));
        presence->from_ns = UINT64_MAX;
        TRY(map_put(&profiling->presences, key, presence));
    }
    presence->from_ns = min_u64(presence->from_ns, occurrence->time_ns);
    presence->to_ns = max_u64(presence->to_ns, occurrence_end(occurrence));
    return NULL;
}

static struct error *find_node(struct profiling *profiling, const struct observation *observation,
                               uint32_t *node)
{
    const char *leaf = observation->kind == OBSERVED_RUNNING ? NULL : observation->subject;
    enum frame_kind kind = FRAME_TYPE;
    if (leaf && topics[profiling->request->topic].unit != WEIGHT_BYTES) {
        text_truncate(&profiling->leaf, 0);
        text_format(&profiling->leaf, "[%s]", leaf);
        TRY(text_check(&profiling->leaf));
        leaf = text_string(&profiling->leaf);
        kind = FRAME_WAIT;
    }
    return stack_tree_find(&profiling->tree, &observation->occurrence, leaf, kind, node);
}

// The reason is kept, as an observation's texts last only for its visit.
static struct error *note_doubt(struct profiling *profiling, const struct observation *observation)
{
    const struct occurrence *occurrence = &observation->occurrence;
    const char **reason = &profiling->doubt;
    if (observation_is_unsampled(observation)) {
        reason = &profiling->why_unsampled;
        profiling->unsampled +=
            (double)observation_amount(observation) *
            (double)excerpt_overlap(profiling->excerpt, occurrence) /
            (double)max_u64(occurrence_end(occurrence) - occurrence->time_ns, 1);
    } else {
        profiling->doubtful += observation_amount(observation);
    }
    if (!*reason)
        *reason = ALLOCATED(arena_string(&profiling->arena, observation->detail));
    return NULL;
}

static struct error *add_observation(void *context, const struct observation *observation)
{
    struct profiling *profiling = context;
    struct tally *tally = &profiling->sampling->summary.tally;
    const struct occurrence *occurrence = &observation->occurrence;
    if (UNLIKELY(observation->kind == OBSERVED_ALLOCATION && observation->detail)) {
        TRY(note_doubt(profiling, observation));
        if (observation_is_unsampled(observation))
            return NULL;
    }
    uint64_t weight = lasts(observation) ? excerpt_overlap(profiling->excerpt, occurrence)
                                         : observation_amount(observation);
    // A sample counts, even if its period is unknown.
    if (observation->kind == OBSERVED_RUNNING)
        weight = max_u64(weight, 1);
    uint32_t node;
    TRY(find_node(profiling, observation, &node));
    profiling->sampling->profile.nodes.items[node].self += weight;
    profiling->observed[slice_at(profiling->slices, occurrence->time_ns)] += (double)weight;
    uint64_t samples = 1 + (uint64_t)observation->merged;
    tally->samples += samples;
    tally->observed += weight;
    if (!occurrence->stack || occurrence->stack->count == 0) {
        tally->broken += samples;
        profiling->stackless += weight;
    } else if (occurrence->stack->is_truncated) {
        tally->broken += samples;
        tally->in_broken_stacks += weight;
    }
    if (profiling->request->topic == TOPIC_WALL && occurrence->thread)
        TRY(note_presence(profiling, occurrence));
    return profiling->request->weights ? share_out(profiling, observation, node, weight) : NULL;
}

// Without samples of all threads, their time is pieced together from running and from waits.
static struct error *choose_kinds(const struct excerpt *excerpt, enum recorded_topic topic,
                                  unsigned *kinds)
{
    struct observation_coverage coverage;
    TRY(excerpt_coverage(excerpt, topics[topic].kind, &coverage));
    *kinds = OBSERVATION_BIT(topics[topic].kind);
    if (topic == TOPIC_WALL && !coverage.is_recorded) {
        TRY(excerpt_coverage(excerpt, OBSERVED_OTHER_WAIT, &coverage));
        *kinds = TIME_KINDS | OBSERVATION_BIT(OBSERVED_RUNNING);
    }
    return coverage.is_recorded ? NULL : excerpt_require(excerpt, topics[topic].kind, &coverage);
}

static double sum_presences(const struct profiling *profiling)
{
    double sum = 0;
    size_t place = 0;
    for (const struct presence *each; (each = map_next(&profiling->presences, &place));) {
        struct occurrence whole = {each->from_ns, cell_unsigned(each->to_ns - each->from_ns), NULL,
                                   NULL};
        sum += (double)excerpt_overlap(profiling->excerpt, &whole);
    }
    return sum;
}

// This gives what the recording's own total has beyond the samples, or NAN if it has no total.
static struct error *find_missing(const struct profiling *profiling, double *missing)
{
    const struct excerpt *excerpt = profiling->excerpt;
    const struct tally *tally = &profiling->sampling->summary.tally;
    enum recorded_topic topic = profiling->request->topic;
    bool knows_period = tally->observed > tally->samples || tally->samples == 0;
    *missing = topic == TOPIC_WALL ? sum_presences(profiling) - (double)tally->observed : NAN;
    if (profiling->why_unsampled)
        *missing = profiling->unsampled;
    if (excerpt->thread_glob || profiling->why_unsampled ||
        !(topic == TOPIC_ALLOCATION || (topic == TOPIC_CPU && knows_period)))
        return NULL;
    CLEANUP(trend_set_deinit) struct trend_set counters = {0};
    struct slices slices = profiling->slices;
    TRY(trend_set_read(&counters, excerpt));
    struct tract total = topic == TOPIC_CPU ? trend_integrate(trend_named(&counters, RECORDED_CPU),
                                                              slices.start_ns, slices.end_ns)
                                            : trend_rise(trend_named(&counters, RECORDED_ALLOCATED),
                                                         slices.start_ns, slices.end_ns);
    if (total.to_ns == total.from_ns)
        return NULL;
    *missing = total.amount;
    for (size_t i = slice_at(slices, total.from_ns); i <= slice_at(slices, total.to_ns); i++)
        *missing -= profiling->observed[i];
    return NULL;
}

static struct accounting choose_accounting(const struct profiling *profiling, unsigned kinds)
{
    const struct topic *topic = &topics[profiling->request->topic];
    const struct tally *tally = &profiling->sampling->summary.tally;
    uint64_t mean = tally->samples ? (tally->observed + tally->samples / 2) / tally->samples : 0;
    struct accounting accounting = {.event = topic->event,
                                    .unit = topic->unit,
                                    .per_unit = topic->unit == WEIGHT_BYTES ? 1 : NS_PER_US,
                                    .sees_kernel = true,
                                    .slack = TOLERATED_DEVIATIONS * mean *
                                             (uint64_t)sqrt((double)tally->samples),
                                    .cause = "the recorder's samples stand for less than the "
                                             "recording's own total"};
    if (profiling->why_unsampled) {
        accounting.slack = LEAST_DOUBTFUL_BYTES;
        accounting.cause = profiling->why_unsampled;
    } else if (kinds & TIME_KINDS) {
        accounting.slack = 0;
        accounting.cause = "short waits were not recorded, and running threads only by samples";
    } else if (topic->unit == WEIGHT_SAMPLES) {
        // A recorder may not sample its runtime's collector and compiler, and they often take a
        // good part. So the result is partial only if more is missing than was seen.
        accounting.per_unit = mean ? mean : 10 * NS_PER_MS;
        accounting.slack = max_u64(tally->observed, NS_PER_SECOND);
        accounting.cause = "the process used more processor time than was sampled, as it does in "
                           "its collector, its compiler and native code";
    }
    return accounting;
}

static struct error *remark_on_coverage(const struct profiling *profiling, unsigned kinds)
{
    struct sampling *sampling = profiling->sampling;
    const struct topic *topic = &topics[profiling->request->topic];
    struct observation_coverage coverage = {0};
    if (topic->unit == WEIGHT_MICROSECONDS)
        sampling_remark(sampling, "Times are summed over the threads; rows have microseconds.");
    if (kinds != OBSERVATION_BIT(topic->kind))
        sampling_remark(sampling, "They are pieced together from samples of running threads and "
                                  "from the waits that ended during the recording.");
    AUTO_TEXT struct text limits = {0};
    for (enum observation_kind kind = 0; kind < OBSERVATION_KINDS; kind++) {
        if (!(kinds & OBSERVATION_BIT(kind)))
            continue;
        TRY(excerpt_coverage(profiling->excerpt, kind, &coverage));
        coverage.caveat = kind == topic->kind ? coverage.caveat : NULL;
        text_append_coverage(&limits, kind, &coverage);
    }
    if (limits.length > 0)
        sampling_remark(sampling, "%s", limits.data);
    double stackless = percent_of_whole(profiling->stackless, sampling->summary.tally.observed);
    if (stackless > TOLERATED_PERCENT)
        partial_add(&sampling->summary.partial, 0, 0,
                    "%.0f%% was recorded without stacks, and is under [no stack]%s%s", stackless,
                    coverage.setting ? "; record with " : "",
                    coverage.setting ? coverage.setting : "");
    double doubtful = percent_of_whole(profiling->doubtful, sampling->summary.tally.observed);
    if (doubtful > TOLERATED_DOUBT_PERCENT && profiling->doubtful > LEAST_DOUBTFUL_BYTES)
        partial_add(&sampling->summary.partial, 0, 0, "%.0f%% may belong to other code, since %s",
                    doubtful, profiling->doubt);
    return text_check(&limits);
}

static struct error *conclude(const struct profiling *profiling, unsigned kinds)
{
    struct sampling *sampling = profiling->sampling;
    struct sampling_summary *summary = &sampling->summary;
    const struct recorded_request *request = profiling->request;
    double missing = NAN;
    if (!request->weights)
        TRY(find_missing(profiling, &missing));
    summary->tally.expected = summary->tally.observed + amount_as_whole(missing);
    if (profiling->excerpt->thread_glob && summary->tally.samples == 0)
        partial_add(&summary->partial, 0, 0,
                    "none of these events is of a thread called %s; --threads shows the names, "
                    "and * matches any text",
                    profiling->excerpt->thread_glob);
    TRY(remark_on_coverage(profiling, kinds));
    struct accounting accounting = choose_accounting(profiling, kinds);
    TRY(sampling_account(sampling, accounting));
    if (isnan(missing))
        summary->unaccounted_percent = NAN;
    if (request->topic == TOPIC_CPU && accounting.per_unit > 1)
        sampling->profile.period_ns = accounting.per_unit;
    for (size_t i = 0; request->weights && i < request->weights->count; i++)
        request->weights->items[i].weight /= (double)accounting.per_unit;
    summary->has_uncounted_losses = is_partial(profiling->excerpt->partial);
    return NULL;
}

struct error *recorded_profile_take(const struct excerpt *excerpt,
                                    const struct recorded_request *request,
                                    struct sampling *sampling)
{
    const struct topic *topic = &topics[request->topic];
    struct sampling_summary *summary = &sampling->summary;
    CLEANUP(profiling_deinit)
    struct profiling profiling = {
        .excerpt = excerpt,
        .request = request,
        .sampling = sampling,
        .tree = {.profile = &sampling->profile, .by_thread = request->by_thread},
        .slices = slices_at_most(excerpt, ACCOUNTING_SLICES)};
    profiling.observed = ALLOCATED(arena_new(&profiling.arena, double, profiling.slices.count));
    snprintf(summary->title, sizeof(summary->title), "%s", topic->title);
    snprintf(summary->if_empty, sizeof(summary->if_empty), "%s", topic->if_empty);
    summary->elapsed_ns = excerpt_length(excerpt);
    struct observation_query query = {0, true, add_observation, &profiling,
                                      .takes_sums = !request->weights};
    TRY(choose_kinds(excerpt, request->topic, &query.kinds));
    TRY(excerpt_each_observation(excerpt, &query));
    return conclude(&profiling, query.kinds);
}
