#include "core/expr/expr.h"
#include "tests/unit/unit.h"

TEST(spellings_of_a_type_are_one_name)
{
    static const char *const cases[][2] = {
        {"Volatile<unsigned __int64>", "Volatile<unsigned long>"},
        {"Pair< long unsigned int , short int >", "Pair<unsigned long,short>"},
        {"Box<long long int, signed char, const char *>", "Box<long long,signed char,const char*>"},
        {"unsigned", "unsigned int"},
        {"interval", "interval"},
    };
    array_each (pair, cases) {
        AUTO_TEXT struct text normal = {0};
        type_name_normalise((*pair)[0], &normal);
        assert_string_equal(text_string(&normal), (*pair)[1]);
    }
}

TEST(declarators_read_back_as_written)
{
    static const struct {
        const char *name;
        uint64_t size;
    } cases[] = {{"int (*)[5]", 8},
                 {"char *[3]", 24},
                 {"short [2][3]", 12},
                 {"void **", 8},
                 {"long *(**)[2]", 8}};
    AUTO_ARENA struct arena arena = {0};
    array_each (written, cases) {
        const struct type *type;
        assert_succeeds(expr_parse_type(written->name, NULL, &arena, &type));
        assert_string_equal(type->name, written->name);
        assert_int_equal(type->size, written->size);
    }
}

TEST(a_sequence_is_not_taken_for_flags)
{
    static const struct enumerator sequence[] = {{"zero", 0}, {"one", 1}, {"two", 2}};
    static const struct enumerator flags[] = {{"read", 1}, {"write", 2}, {"run", 4}};
    struct type type = {.kind = TYPE_ENUM, .enumerators = sequence, .enumerator_count = 3};
    AUTO_TEXT struct text text = {0};
    assert_false(type_append_enum_name(&type, 3, &text));
    type.enumerators = flags;
    assert_false(type_append_enum_name(&type, 9, &text));
    assert_true(type_append_enum_name(&type, 3, &text));
    assert_string_equal(text_string(&text), "read | write");
}

int run_type_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_a_type_are_one_name),
        cmocka_unit_test(declarators_read_back_as_written),
        cmocka_unit_test(a_sequence_is_not_taken_for_flags),
    };
    return cmocka_run_group_tests_name("types", tests, NULL, NULL);
}
