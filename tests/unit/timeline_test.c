#include "core/trace/timeline.h"

#include "core/base/clock.h"
#include "tests/unit/unit.h"

enum {
    FIRST = 10
};

// This stands for a runtime, and for whoever is told of its collections.
struct stage {
    struct timeline timeline;
    struct collection_record records[4];
    size_t record_count;
    struct observed_collection seen[4];
    size_t seen_count;
};

static struct error *read_records(void *context, collection_records *records)
{
    const struct stage *stage = context;
    for (size_t i = 0; i < stage->record_count; i++)
        TRY(vector_push(records, stage->records[i]));
    return NULL;
}

static struct error *keep(void *context, const struct observed_collection *collection)
{
    struct stage *stage = context;
    assert_true(stage->seen_count < ARRAY_SIZE(stage->seen));
    stage->seen[stage->seen_count++] = *collection;
    return NULL;
}

static void stage_init(struct stage *stage)
{
    *stage = (struct stage){.timeline = {.read_records = read_records,
                                         .visit = keep,
                                         .context = stage,
                                         .first_index = FIRST,
                                         .next_index = FIRST}};
}

static void suspend(struct stage *stage, const char *operation, uint64_t us)
{
    timeline_note_suspending(&stage->timeline, &(struct probe_reading){.operation = operation},
                             us * NS_PER_US);
}

static void begin(struct stage *stage, uint64_t index, bool in_background, uint64_t us)
{
    struct probe_reading reading = {
        .record = {.index = index, .background = cell_bool(in_background)}};
    timeline_note_began(&stage->timeline, &reading, &(struct observed_collection){.thread = 7},
                        us * NS_PER_US);
}

static void record(struct stage *stage, uint64_t index, int64_t pause_us)
{
    stage->records[stage->record_count++] =
        (struct collection_record){.index = index, .pause_us = cell_integer(pause_us)};
}

static void resume(struct stage *stage, uint64_t us)
{
    assert_succeeds(timeline_note_resumed(&stage->timeline, 9, us * NS_PER_US));
}

TEST(a_pause_runs_from_the_request_to_the_resumption_unless_the_runtime_counts_more)
{
    static const int64_t recorded[] = {300, 900};
    array_each (own, recorded) {
        struct stage stage;
        stage_init(&stage);
        suspend(&stage, NULL, 1000);
        begin(&stage, FIRST, false, 1040);
        begin(&stage, FIRST, false, 1050);
        record(&stage, FIRST, *own);
        resume(&stage, 1500);
        assert_int_equal(stage.seen_count, 1);
        assert_int_equal(stage.seen[0].record.pause_us.integer, *own > 500 ? *own : 500);
        assert_int_equal(stage.seen[0].suspend_us.integer, 40);
        assert_int_equal(stage.seen[0].thread, 7);
        assert_int_equal(timeline_missed(&stage.timeline), 0);
    }
}

TEST(a_background_collection_has_its_pauses_but_for_the_young_one_that_it_begins_with)
{
    struct stage stage;
    stage_init(&stage);
    suspend(&stage, NULL, 1000);
    begin(&stage, FIRST, true, 1010);
    begin(&stage, FIRST + 1, false, 1100);
    record(&stage, FIRST + 1, 250);
    resume(&stage, 1500);
    assert_int_equal(stage.seen_count, 1);
    assert_int_equal(stage.seen[0].record.pause_us.integer, 250);
    assert_true(timeline_awaits_background(&stage.timeline));

    suspend(&stage, NULL, 5000);
    resume(&stage, 5070);
    record(&stage, FIRST, 1);
    assert_succeeds(timeline_report_finished(&stage.timeline, false));
    assert_int_equal(stage.seen_count, 2);
    assert_int_equal(stage.seen[1].record.index, FIRST);
    assert_int_equal(stage.seen[1].record.pause_us.integer, 500 - 250 + 70);
}

TEST(a_pause_without_a_collection_is_reported_with_its_purpose)
{
    struct stage stage;
    stage_init(&stage);
    suspend(&stage, "ThreadDump", 1000);
    resume(&stage, 1200);
    assert_int_equal(stage.seen_count, 1);
    assert_true(stage.seen[0].is_other_pause);
    assert_string_equal(stage.seen[0].record.reason.text, "ThreadDump");
    assert_int_equal(stage.seen[0].record.pause_us.integer, 200);
    assert_int_equal(stage.seen[0].thread, 9);
}

TEST(what_was_not_seen_is_counted_and_not_timed)
{
    struct stage stage;
    stage_init(&stage);
    begin(&stage, FIRST - 1, false, 500);
    suspend(&stage, NULL, 1000);
    begin(&stage, FIRST + 3, false, 1010);
    timeline_lose_sight(&stage.timeline);
    resume(&stage, 9000);
    assert_int_equal(stage.seen_count, 1);
    assert_int_equal(stage.seen[0].record.pause_us.kind, CELL_UNKNOWN);
    assert_int_equal(timeline_missed(&stage.timeline), 3);
}

int run_timeline_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_pause_runs_from_the_request_to_the_resumption_unless_the_runtime_counts_more),
        cmocka_unit_test(
            a_background_collection_has_its_pauses_but_for_the_young_one_that_it_begins_with),
        cmocka_unit_test(a_pause_without_a_collection_is_reported_with_its_purpose),
        cmocka_unit_test(what_was_not_seen_is_counted_and_not_timed),
    };
    return cmocka_run_group_tests_name("timeline", tests, NULL, NULL);
}
