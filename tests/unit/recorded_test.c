// These tests give the rules for recordings hours of made-up events, and read times.

#include "core/diagnosis/recorded/rules.h"
#include "core/events/instants.h"
#include "core/events/recorded_profile.h"
#include "tests/unit/unit.h"

#define SECONDS(count) ((uint64_t)((double)(count)*NS_PER_SECOND))
#define START (1740837600 * NS_PER_SECOND) // This is 2025-03-01T14:00:00Z.

enum {
    LENGTH = 3600,
    MOST_EVENTS = 4000
};

static struct {
    struct observation observations[MOST_EVENTS];
    struct collection_record records[MOST_EVENTS];
    struct event_thread threads[MOST_EVENTS];
    size_t count;
} tape;

static struct observation *add(enum observation_kind kind, double second, double seconds,
                               uint64_t thread, const char *subject, const char *detail)
{
    assert_true(tape.count < MOST_EVENTS);
    tape.threads[tape.count].id = thread;
    tape.observations[tape.count] = (struct observation){
        .kind = kind,
        .occurrence = {START + SECONDS(second), cell_unsigned(SECONDS(seconds)),
                       &tape.threads[tape.count], NULL},
        .subject = subject,
        .detail = detail};
    return &tape.observations[tape.count++];
}

// The program allocates 500 MiB between two collections.
static void collect(double second, const char *generation, uint64_t left_mib)
{
    struct collection_record *record = &tape.records[tape.count];
    *record = (struct collection_record){.generation = cell_text(generation),
                                         .pause_us = cell_unsigned(5000),
                                         .total_before = cell_size((left_mib + 500) * MIB),
                                         .total_after = cell_size(left_mib * MIB)};
    add(OBSERVED_COLLECTION, second, 0.005, 0, NULL, NULL)->collection = record;
}

static struct error *read_facts(void *instance, struct recording_facts *facts)
{
    (void)instance;
    *facts = (struct recording_facts){.start_ns = START,
                                      .end_ns = START + SECONDS(LENGTH),
                                      .system = "linux",
                                      .oldest_generation = "old"};
    return NULL;
}

static struct error *play(void *instance, const struct observation_query *query,
                          struct partial *partial)
{
    (void)instance;
    (void)partial;
    for (size_t i = 0; i < tape.count; i++) {
        if (query->kinds & OBSERVATION_BIT(tape.observations[i].kind))
            TRY(query->visit(query->context, &tape.observations[i]));
    }
    return NULL;
}

static struct error *list_nothing(void *instance, const struct event_query *query,
                                  struct partial *partial)
{
    (void)instance;
    (void)query;
    (void)partial;
    return NULL;
}

static struct error *cover_all(void *instance, enum observation_kind kind,
                               struct observation_coverage *coverage)
{
    (void)instance;
    (void)kind;
    coverage->is_recorded = true;
    return NULL;
}

static struct excerpt whole_tape(void)
{
    static struct progress progress;
    static struct partial partial;
    static struct program program = {
        .options.progress = &progress,
        .runtime.events = {sizeof(struct events_facet), read_facts, list_nothing, play, cover_all}};
    struct excerpt excerpt;
    assert_succeeds(excerpt_init(&excerpt, &program, &partial));
    return excerpt;
}

// Each finding is expected as "name severity second;". The tape is then emptied.
static void assert_findings(const char *expected)
{
    CLEANUP(findings_deinit) struct findings findings = {0};
    AUTO_TEXT struct text scope = {0};
    AUTO_TEXT struct text found = {0};
    struct excerpt excerpt = whole_tape();
    assert_succeeds(diagnose_recording(&excerpt, &findings, &scope));
    assert_succeeds(findings_finish(&findings));
    tape.count = 0;
    vector_each (each, &findings.all)
        text_format(&found, "%s %s %d;", (*each)->name, severity_name((*each)->severity),
                    (int)(((*each)->from_ns - START) / NS_PER_SECOND));
    assert_string_equal(text_string(&found), expected);
}

static void collect_in_a_sawtooth(uint64_t leaked_each_cycle)
{
    for (uint64_t i = 0; i < 359; i++) {
        uint64_t cycle = i / 60;
        collect(10.0 * (double)i, i % 60 ? "young" : "old",
                100 + cycle * leaked_each_cycle + i % 60 * 10);
    }
}

TEST(only_a_heap_that_goes_on_rising_is_a_leak)
{
    collect_in_a_sawtooth(0);
    assert_findings("");
    collect_in_a_sawtooth(50);
    assert_findings("leak warning 600;");
    for (uint64_t i = 0; i < 360; i++) // A cache warms up.
        collect(10.0 * (double)i, "old", 100 + 10 * min_u64(i, 200));
    assert_findings("");
    for (uint64_t i = 0; i < 360; i++) // A leak begins late.
        collect(10.0 * (double)i, "old", 100 + (i > 340 ? 10 * (i - 340) : 0));
    assert_findings("leak warning 3400;");
    for (uint64_t i = 0; i < 360; i++) // A little is promoted, and nothing has collected it.
        collect(10.0 * (double)i, "young", 400 + i);
    assert_findings("");
    for (uint64_t i = 0; i < 360; i++)
        collect(10.0 * (double)i, "young", 100 + i);
    assert_findings("leak note 170;");
}

TEST(waits_count_only_when_they_come_together)
{
    for (int i = 0; i < 3000; i++)
        add(OBSERVED_LOCK_WAIT, i, 0.02, 1, "monitor", NULL);
    assert_findings("");
    for (int i = 0; i < 3000; i++)
        add(OBSERVED_LOCK_WAIT, i, i == 1234 ? 0.8 : 0.02, 1, "monitor", NULL);
    assert_findings("contention warning 1234;");
}

TEST(a_cause_comes_before_the_waits_that_it_makes)
{
    add(OBSERVED_PAUSE, 100, 2, 0, "ThreadDump", NULL);
    for (uint64_t thread = 1; thread < 50; thread++)
        add(OBSERVED_LOCK_WAIT, 100, 2.001, thread, "monitor", NULL);
    assert_findings("long_safepoint warning 100;");
    add(OBSERVED_IO, 200, 2, 77, "file sync", "/data/log");
    for (uint64_t thread = 1; thread < 50; thread++)
        add(OBSERVED_LOCK_WAIT, 200, 2.001, thread, "monitor", NULL)->holder = tape.threads;
    assert_findings("slow_io warning 200;contention warning 200;");
}

TEST(a_read_is_slow_only_if_its_peer_is_a_service)
{
    add(OBSERVED_IO, 10, 30, 1, "socket read", "10.1.2.3:51001");
    add(OBSERVED_IO, 10, 30, 2, "socket read", "10.1.2.4:1025");
    add(OBSERVED_IO, 10, 30, 3, "file read", NULL);
    assert_findings("");
    add(OBSERVED_IO, 10, 30, 1, "socket read", "db:5432");
    assert_findings("slow_io warning 10;");
    add(OBSERVED_IO, 1, LENGTH - 2, 1, "socket read", "broker:5672");
    assert_findings("slow_io note 1;");
}

TEST(the_code_cache_classes_and_counted_exceptions_have_their_findings)
{
    add(OBSERVED_CODE_CACHE_FULL, 70, 0, 1, "profiled nmethods", NULL);
    add(OBSERVED_CODE_CACHE_FULL, 50, 0, 1, "profiled nmethods", NULL);
    assert_findings("code_cache_full warning 50;");
    for (int i = 0; i < 200; i++) {
        add(OBSERVED_CLASS_LOAD, 1 + i * 0.01, 0.009, 1, "AtStartUp", NULL);
        add(OBSERVED_CLASS_LOAD, 900 + i * 0.01, 0.009, 1, "Later", NULL);
    }
    assert_findings("slow_class_loading warning 900;");
    for (int i = 0; i < 3000; i++)
        add(OBSERVED_COUNTER, i, 0, 0, RECORDED_EXCEPTIONS, NULL)->amount =
            10 * i + (i > 2000 ? 3000 : 0);
    assert_findings("exception_storm warning 2000;");
}

TEST(samples_are_set_against_the_part_that_a_total_covers)
{
    for (int i = 0; i < 1000; i++)
        add(OBSERVED_ALLOCATION, i + 0.5, 0, 1, "byte[]", NULL)->amount = 1000;
    add(OBSERVED_COUNTER, 100, 0, 0, RECORDED_ALLOCATED, NULL)->amount = 7e6;
    add(OBSERVED_COUNTER, 600, 0, 0, RECORDED_ALLOCATED, NULL)->amount = 7e6 + 750000;
    AUTO_SAMPLING struct sampling sampling = {0};
    struct excerpt excerpt = whole_tape();
    assert_succeeds(recorded_profile_take(
        &excerpt, &(struct recorded_request){.topic = TOPIC_ALLOCATION}, &sampling));
    tape.count = 0;
    assert_int_equal(profile_total(&sampling.profile), 1250000);
    assert_true(sampling.summary.unaccounted_percent == 20);
}

TEST(a_time_is_in_utc_unless_it_has_a_zone)
{
    static const struct {
        const char *text;
        double second;
    } times[] = {
        {"90s", 90},
        {"1.5m", 90},
        {"-250ms", LENGTH - 0.25},
        {"14:02", 120},
        {"14:02:10.5Z", 130.5},
        {"16:02+02:00", 120},
        {"01:32+11:30", 120},
        {"13:59", -60},
        {"00:30", 10.5 * 3600},
        {"2025-03-01T09:02:00-05:00", 120},
        {"2025-03-02 14:00", 24 * 3600},
    };
    static const char *const wrong[] = {"", "1e3", "5x", "25:00", "14:02 pm", "2025-02-30T10:00Z"};
    struct recording_facts facts = whole_tape().facts;
    uint64_t time_ns;
    array_each (time, times) {
        assert_succeeds(instant_parse(time->text, &facts, &time_ns));
        assert_int_equal((int64_t)(time_ns - START), (int64_t)(time->second * NS_PER_SECOND));
    }
    array_each (text, wrong)
        assert_true(error_consume(instant_parse(*text, &facts, &time_ns)));
    facts.end_ns += SECONDS(24 * 3600);
    assert_true(error_consume(instant_parse("14:02", &facts, &time_ns)));
}

int run_recorded_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_heap_that_goes_on_rising_is_a_leak),
        cmocka_unit_test(waits_count_only_when_they_come_together),
        cmocka_unit_test(a_cause_comes_before_the_waits_that_it_makes),
        cmocka_unit_test(a_read_is_slow_only_if_its_peer_is_a_service),
        cmocka_unit_test(the_code_cache_classes_and_counted_exceptions_have_their_findings),
        cmocka_unit_test(samples_are_set_against_the_part_that_a_total_covers),
        cmocka_unit_test(a_time_is_in_utc_unless_it_has_a_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
