#include "core/diagnosis/blame.h"
#include "core/diagnosis/memory_verdicts.h"
#include "tests/unit/unit.h"

// Its frames are libc's, the runtime library's, and two of the program's own.
static struct frame frames[] = {
    {.function = "abort"},
    {.function = "System.Environment.FailFast", .is_managed = true, .is_library = true},
    {.function = "Shop.Pay", .is_managed = true},
    {.function = "Shop.Main", .is_managed = true},
};

static struct trace innermost(size_t count)
{
    return (struct trace){.frames = {frames, count, count}};
}

TEST(the_asker_is_the_innermost_own_method_or_else_any_managed_one)
{
    static const size_t askers[] = {0, 0, 1, 2, 2};
    for (size_t count = 0; count < ARRAY_SIZE(askers); count++) {
        struct trace trace = innermost(count);
        assert_int_equal(blame_find_asker(&trace), askers[count]);
    }
}

TEST(a_fault_is_blamed_only_on_its_own_thread)
{
    struct trace trace = innermost(ARRAY_SIZE(frames));
    struct thread threads[2] = {0};
    struct fault fault = {.thread = threads, .position = 3, .is_hardware = true};
    struct fatal_error fatal = {0};
    struct blame blame = blame_choose(&trace, &fatal, &fault, &threads[0]);
    assert_true(blame.first == 3 && blame.blamed == 3);
    blame = blame_choose(&trace, &fatal, &fault, &threads[1]);
    assert_true(blame.first == 0 && blame.blamed == 2);

    // The runtime's own abort, after FailFast, is not what went wrong.
    fault.is_hardware = false;
    assert_int_equal(blame_choose(&trace, &fatal, &fault, &threads[0]).blamed, 2);
}

TEST(an_exception_is_blamed_on_its_thrower_unless_the_runtime_threw_for_a_caller)
{
    struct trace trace = innermost(ARRAY_SIZE(frames));
    struct fatal_error fatal = {.frame_count = ARRAY_SIZE(frames)};
    assert_false(blame_needs_thread(&fatal));
    assert_int_equal(blame_choose(&trace, &fatal, &(struct fault){0}, NULL).blamed, 0);
    fatal.detail = "the limit was reached";
    assert_int_equal(blame_choose(&trace, &fatal, &(struct fault){0}, NULL).blamed, 2);
}

static const char *name_of(struct memory_verdict verdict)
{
    return verdict.name ? verdict.name : "";
}

TEST(waste_is_a_verdict_when_it_is_most_of_a_heap_and_not_tiny)
{
    static const struct {
        struct footprint footprint;
        const char *name;
    } cases[] = {
        {{.live = 10 * MIB, .dead = 11 * MIB}, "garbage"},
        {{.live = 10 * MIB, .dead = 10 * MIB}, ""},
        {{.live = KIB, .dead = 3 * MIB}, ""},
        {{.live = 10 * MIB, .free = 11 * MIB}, "free"},
        {{.live = 10 * MIB, .dead = 6 * MIB, .free = 6 * MIB}, "garbage_and_free"},
        {{.live = 2 * MIB, .dead = 3 * MIB, .free = 3 * MIB}, ""},
    };
    array_each (each, cases)
        assert_string_equal(name_of(footprint_judge_waste(&each->footprint)), each->name);
}

TEST(memory_outside_the_heap_is_a_verdict_when_it_is_more_and_not_tiny)
{
    AUTO_TEXT struct text text = {0};
    assert_null(
        footprint_judge_outside(&(struct footprint){.committed = MIB, .outside = 63 * MIB}).name);
    assert_null(
        footprint_judge_outside(&(struct footprint){.committed = GIB, .outside = GIB}).name);
    struct memory_verdict verdict =
        footprint_judge_outside(&(struct footprint){.committed = GIB, .outside = 2 * GIB});
    text_append_verdict(&text, &verdict);
    assert_non_null(strstr(text_string(&text), "2.0 GiB beside the heap's 1.0 GiB; `rss`"));
}

int run_diagnosis_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_asker_is_the_innermost_own_method_or_else_any_managed_one),
        cmocka_unit_test(a_fault_is_blamed_only_on_its_own_thread),
        cmocka_unit_test(
            an_exception_is_blamed_on_its_thrower_unless_the_runtime_threw_for_a_caller),
        cmocka_unit_test(waste_is_a_verdict_when_it_is_most_of_a_heap_and_not_tiny),
        cmocka_unit_test(memory_outside_the_heap_is_a_verdict_when_it_is_more_and_not_tiny),
    };
    return cmocka_run_group_tests_name("diagnosis", tests, NULL, NULL);
}
