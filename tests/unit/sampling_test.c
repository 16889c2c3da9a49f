// The weighing of samples and the accounting for them, on made-up records.

#include "core/profile/sources/sources.h"
#include "core/profile/survivors/tracked_samples.h"
#include "core/target/target.h"
#include "tests/unit/unit.h"

enum {
    EVENT_ID = 7,
    WAKING = 0x1000,
    WORKING = 0x2000,
};

static uint64_t total_of(const struct profile *profile, const char *name)
{
    AUTO_VECTOR function_totals totals = {0};
    const struct profile_frame *frame = map_get_name(&profile->frames_by_name, name);
    assert_succeeds(profile_sum_functions(profile, &totals));
    return frame ? totals.items[frame->index].total : 0;
}

// The sample is laid out as the kernel writes it, for a thread that has only kernel frames.
static void add_sample(struct recorder *recorder, struct sampled_thread *thread, uint64_t period,
                       uint64_t address)
{
    uint64_t words[] = {
        0,      EVENT_ID, 1 | UINT64_C(1) << 32, 100,     EVENT_ID,
        period, 2,        PERF_CONTEXT_KERNEL,   address, PERF_SAMPLE_REGS_ABI_NONE};
    struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, sizeof(words)};
    struct perf_record record;
    memcpy(words, &header, sizeof(header));
    assert_true(perf_record_parse(&recorder->events, &arch_x86_64,
                                  (struct bytes){(const uint8_t *)words, sizeof(words)}, &record));
    assert_succeeds(counter_add_sample(recorder, &record, thread));
}

// A counter that keeps to a frequency begins with a burst of tiny periods.
TEST(samples_weigh_as_much_as_their_periods)
{
    struct target target = {.arch = &arch_x86_64};
    struct recorder recorder = {.program = &(struct program){.target = &target}};
    struct perf_event event = {.id = EVENT_ID,
                               .descriptor = -1,
                               .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN};
    struct sampled_thread thread = {.id = 1};
    AUTO_SAMPLING struct sampling sampling = {0};
    uint32_t other;
    assert_succeeds(stack_namer_intern(&recorder.namer, OTHER_STACKS, FRAME_OTHER, &other));
    assert_succeeds(vector_push(&recorder.events.all, event));
    assert_succeeds(map_put(&recorder.events.by_id, EVENT_ID, (void *)1));
    assert_succeeds(vector_push(&recorder.kernel.all, (struct kernel_symbol){WAKING, "waking"}));
    assert_succeeds(vector_push(&recorder.kernel.all, (struct kernel_symbol){WORKING, "working"}));
    assert_succeeds(history_advance(&recorder.history, 0));
    static const uint64_t burst[] = {1, 1, 62, 6902};
    array_each (period, burst)
        add_sample(&recorder, &thread, *period, WAKING);
    add_sample(&recorder, &thread, 822728, WORKING);

    assert_succeeds(history_read(&recorder.history, &recorder.namer.names, 0, &sampling));
    assert_int_equal(sampling.summary.tally.samples, 5);
    assert_int_equal(total_of(&sampling.profile, "waking_[k]"), 6966);
    assert_int_equal(total_of(&sampling.profile, "working_[k]"), 822728);
    recorder.program = NULL;
    recorder_deinit(&recorder);
}

static void account(struct sampling *sampling, uint64_t observed, struct tally tally)
{
    uint32_t node = PROFILE_TOP;
    assert_succeeds(profile_descend(&sampling->profile, "work", FRAME_NATIVE, &node));
    sampling->profile.nodes.items[node].self = tally.observed = observed;
    sampling->summary.tally = tally;
    assert_succeeds(sampling_account(
        sampling, (struct accounting){.event = "made-up", .per_unit = 10, .cause = "why"}));
}

TEST(what_is_missing_is_a_frame_and_past_a_twentieth_is_partial)
{
    AUTO_SAMPLING struct sampling little = {0};
    AUTO_SAMPLING struct sampling much = {0};
    AUTO_SAMPLING struct sampling in_kernel = {0};
    account(&little, 960, (struct tally){.expected = 1000});
    account(&much, 940, (struct tally){.expected = 1000});
    account(&in_kernel, 700, (struct tally){.expected = 1000, .hidden = 280});
    assert_int_equal(total_of(&little.profile, "[unaccounted]"), 4);
    assert_false(is_partial(&little.summary.partial));
    assert_string_equal(much.summary.partial.cause, "6% is unaccounted for, since why");
    assert_int_equal(total_of(&in_kernel.profile, KERNEL_FRAME), 28);
    assert_false(is_partial(&in_kernel.summary.partial));
}

TEST(a_history_has_bounded_room_and_loses_no_weight)
{
    enum {
        STACKS = 300000
    };
    struct history history = {.keep_ns = 1};
    assert_succeeds(history_advance(&history, 0));
    for (uint32_t i = 1; i <= STACKS; i++)
        assert_succeeds(history_add(&history, &(struct call_stack){.frames = {&i, 1, 1}}, 0, 1));
    const struct slice *slice = vector_last(&history.slices);
    assert_true(slice->tree.nodes.count < STACKS);
    assert_int_equal(profile_total(&slice->tree), STACKS);
    assert_int_equal(slice->tally.in_merged_stacks, STACKS - (slice->tree.nodes.count - 1));
    history_deinit(&history);
}

TEST(thinning_bounds_the_tracked_samples_and_keeps_each_stacks_bytes)
{
    enum {
        SAMPLES = 200000
    };
    struct tracked_samples table = {0};
    uint64_t added[2] = {0};
    uint64_t kept[2] = {0};
    for (uint32_t i = 0; i < SAMPLES; i++) {
        uint32_t site = i % 10 == 0;
        uint64_t weight = site ? 5000 : 1000;
        struct call_stack stack = {.frames = {&site, 1, 1}};
        assert_succeeds(tracked_add(&table, 8 + 8 * (uint64_t)i, weight, i, &stack));
        added[site] += weight;
    }
    assert_in_range(table.all.count, 10000, 16384);
    vector_each (sample, &table.all)
        kept[sample->stack.frames.items[0]] += sample->weight;
    for (size_t site = 0; site < ARRAY_SIZE(kept); site++)
        assert_in_range(kept[site], added[site] / 100 * 95, added[site] / 100 * 105);
    tracked_deinit(&table);
}

int run_sampling_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_weigh_as_much_as_their_periods),
        cmocka_unit_test(what_is_missing_is_a_frame_and_past_a_twentieth_is_partial),
        cmocka_unit_test(a_history_has_bounded_room_and_loses_no_weight),
        cmocka_unit_test(thinning_bounds_the_tracked_samples_and_keeps_each_stacks_bytes),
    };
    return cmocka_run_group_tests_name("sampling", tests, NULL, NULL);
}
