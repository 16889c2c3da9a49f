#include "core/heap/analysis/baseline.h"

#include "tests/unit/unit.h"

#define ROW(REST)                                                                                  \
    "{\"table\": \"histogram\", \"type\": \"A\", \"count\": 2, \"bytes\": 48" REST "}\n"

static struct error *read_json(const char *json, bool wants_live, struct growth *growth,
                               struct partial *partial)
{
    AUTO_TEXT struct text text = {0};
    text_append(&text, json);
    return baseline_read(&text, wants_live, growth, partial);
}

TEST(rows_count_as_the_earlier_moment_in_lines_or_in_an_array)
{
    static const char *const forms[] = {ROW("") ROW(""), "[" ROW("") "," ROW(".0") "]"};
    array_each (form, forms) {
        AUTO_GROWTH struct growth growth = {0};
        struct partial partial = {0};
        assert_succeeds(read_json(*form, false, &growth, &partial));
        assert_succeeds(growth_add_type(&growth, LATER, "A", (struct amount){5, 120}));
        growth_finish(&growth);
        assert_int_equal(growth.changes.count, 1);
        assert_int_equal(count_delta(growth.changes.items[0]), 5 - 2 * 2);
        assert_int_equal(bytes_delta(growth.changes.items[0]), 120 - 2 * 48);
        assert_false(is_partial(&partial));
    }
}

TEST(a_partial_baseline_stays_partial)
{
    AUTO_GROWTH struct growth growth = {0};
    struct partial partial = {0};
    assert_succeeds(
        read_json(ROW("") "{\"table\": \"partial\", \"cause\": \"torn\", \"bytes_skipped\": 64}",
                  false, &growth, &partial));
    assert_string_equal(partial.cause, "torn");
    assert_int_equal(partial.bytes_skipped, 64);
}

TEST(what_would_pass_for_growth_is_refused)
{
    static const struct {
        const char *json;
        bool wants_live;
        const char *words;
    } cases[] = {
        {"", false, "no row"},
        {ROW("") "{", false, "line 2: it is not JSON"},
        {ROW(".5"), false, "whole numbers"},
        {ROW(""), true, "drop --live"},
        {ROW(", \"live\": true"), false, "add --live"},
        {ROW(", \"live\": false"), false, "only garbage"},
        {ROW(", \"type_count\": null"), false, "not one whole"},
        {ROW(", \"type_count\": 2"), false, "not one whole"},
        {"{\"table\": \"error\"}", false, "that failed"},
    };
    array_each (each, cases) {
        AUTO_GROWTH struct growth growth = {0};
        AUTO_ERROR struct error *error =
            read_json(each->json, each->wants_live, &growth, &(struct partial){0});
        assert_true(error && strstr(error->message, each->words));
    }
}

int run_baseline_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_count_as_the_earlier_moment_in_lines_or_in_an_array),
        cmocka_unit_test(a_partial_baseline_stays_partial),
        cmocka_unit_test(what_would_pass_for_growth_is_refused),
    };
    return cmocka_run_group_tests_name("baseline", tests, NULL, NULL);
}
