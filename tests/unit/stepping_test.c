#include "core/trace/stepping.h"

#include "core/trace/breakpoints.h"
#include "tests/unit/unit.h"

TEST(a_step_ends_at_the_reading_that_it_is_for)
{
    struct probe_reading began = {.kind = READING_BEGAN};
    struct probe_reading ended = {.kind = READING_ENDED};
    struct probe_reading young_ended = {.kind = READING_ENDED, .background_still_going = true};
    struct collection_step next = {0};
    struct collection_step finish = {.to_end = true};
    struct collection_step finish_background = {.to_end = true, .in_background = true};
    assert_true(collection_step_ends_at(&next, &began));
    assert_false(collection_step_ends_at(&next, &ended));
    assert_false(collection_step_ends_at(&finish, &began));
    assert_true(collection_step_ends_at(&finish, &young_ended));
    assert_false(collection_step_ends_at(&finish_background, &young_ended));
    assert_true(collection_step_ends_at(&finish_background, &ended));
}

static struct error *add(struct breakpoints *all, uint64_t address)
{
    return breakpoints_add(all, &(struct breakpoint){.probe.address = address});
}

TEST(an_address_and_a_slot_serve_one_breakpoint_and_no_id_is_used_twice)
{
    struct breakpoints all = {0};
    assert_succeeds(add(&all, 1));
    assert_true(error_consume(add(&all, 1)));
    for (uint64_t address = 2; address <= BREAKPOINT_SLOTS; address++)
        assert_succeeds(add(&all, address));
    assert_true(error_consume(add(&all, 99)));
    assert_succeeds(breakpoints_delete(&all, 1));
    assert_true(error_consume(breakpoints_delete(&all, 1)));
    assert_succeeds(add(&all, 99));
    assert_int_equal(all.items[0].id, 2);
    assert_int_equal(vector_last(&all)->id, BREAKPOINT_SLOTS + 1);
}

TEST(only_an_aligned_word_or_less_can_be_watched)
{
    assert_succeeds(breakpoint_check_watchable(0x1004, 4));
    assert_true(error_consume(breakpoint_check_watchable(0x1004, 8)));
    assert_true(error_consume(breakpoint_check_watchable(0x3000, 3)));
    assert_true(error_consume(breakpoint_check_watchable(0x1000, 16)));
    assert_true(error_consume(breakpoint_check_watchable(0x1000, 0)));
}

TEST(a_hit_counts_only_if_its_condition_holds)
{
    static const struct {
        const char *condition;
        bool logs;
        enum hit_action action;
    } cases[] = {{"1 > 2", true, HIT_IGNORE}, {"2 > 1", true, HIT_LOG}, {NULL, false, HIT_STOP}};
    array_each (each, cases) {
        AUTO_ARENA struct arena arena = {0};
        CLEANUP(hit_deinit) struct hit hit = {0};
        struct compiled_breakpoint compiled;
        struct breakpoint breakpoint = {.probe.kind = PROBE_WRITE,
                                        .condition = each->condition,
                                        .logs = each->logs,
                                        .logged = {"6 * 7"},
                                        .logged_count = 1};
        assert_succeeds(breakpoint_compile(&breakpoint, NULL, &arena, &compiled));
        assert_succeeds(breakpoint_judge_hit(&breakpoint, &compiled,
                                             &(struct expr_scope){.arena = &arena}, &hit));
        assert_int_equal(hit.action, each->action);
        assert_int_equal(breakpoint.hits, each->action != HIT_IGNORE);
        assert_string_equal(text_string(&hit.values), breakpoint.hits ? "6 * 7 = 42" : "");
    }
}

int run_stepping_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_ends_at_the_reading_that_it_is_for),
        cmocka_unit_test(an_address_and_a_slot_serve_one_breakpoint_and_no_id_is_used_twice),
        cmocka_unit_test(only_an_aligned_word_or_less_can_be_watched),
        cmocka_unit_test(a_hit_counts_only_if_its_condition_holds),
    };
    return cmocka_run_group_tests_name("stepping", tests, NULL, NULL);
}
