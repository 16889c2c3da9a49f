#include <fnmatch.h>

#include "core/base/cell.h"
#include "core/base/map.h"
#include "core/base/unicode.h"
#include "core/files/new_file.h"
#include "core/files/temporary.h"
#include "runtimes/dotnet/metadata/native_format.h"
#include "tests/unit/unit.h"

static void random_string(uint64_t *seed, const char *alphabet, char *string, size_t size)
{
    size_t length = next_random(seed) % size;
    for (size_t i = 0; i < length; i++)
        string[i] = alphabet[next_random(seed) % strlen(alphabet)];
    string[length] = '\0';
}

TEST(globs_agree_with_fnmatch)
{
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        char pattern[8];
        char string[10];
        random_string(&seed, "ab*?", pattern, sizeof(pattern));
        random_string(&seed, "ab", string, sizeof(string));
        assert_int_equal(glob_match(pattern, string), fnmatch(pattern, string, 0) == 0);
    }
    assert_true(glob_match("int[][]", "int[][]"));
    assert_true(glob_match("Caf?", "Café"));
}

TEST(maps_agree_with_an_array)
{
    enum {
        KEYS = 3000
    };
    static int cells[KEYS];
    int *expected[KEYS] = {0};
    AUTO_MAP struct map map = {0};
    uint64_t seed = 2;
    for (int round = 0; round < 2 * KEYS; round++) {
        uint64_t key = next_random(&seed) % KEYS;
        expected[key] = &cells[next_random(&seed) % KEYS];
        assert_succeeds(map_put(&map, key << 12, expected[key]));
    }
    for (uint64_t key = 0; key < KEYS; key++)
        assert_ptr_equal(map_get(&map, key << 12), expected[key]);
    size_t visited = 0;
    for (size_t place = 0; map_next(&map, &place);)
        visited++;
    assert_int_equal(visited, map.count);
}

TEST(malformed_text_is_escaped)
{
    AUTO_TEXT struct text text = {0};
    text_append_escaped_string(&text, "a\x1b\xc0\xaf\xed\xa0\x80\xc2\x9b\"é\xe2\x82", '"');
    assert_string_equal(text_string(&text),
                        "a\\u001b\\xc0\\xaf\\xed\\xa0\\x80\\u009b\\\"é\\xe2\\x82");

    const uint16_t units[] = {0xd83d, 0xde00, 0xd83d, 'x'};
    uint32_t character;
    assert_int_equal(utf16_next(units, 4, &character), 2);
    assert_int_equal(character, 0x1f600);
    assert_int_equal(utf16_next(units + 2, 2, &character), 1);
    assert_int_equal(character, 0xd83d);
}

TEST(cells_compare_exactly)
{
    assert_true(cell_compare(cell_unsigned(UINT64_MAX), cell_unsigned(UINT64_MAX - 1)) > 0);
    assert_true(cell_compare(cell_integer(-1), cell_unsigned(UINT64_MAX)) < 0);
    assert_true(cell_compare(cell_real(2.5), cell_size(2)) > 0);
    assert_true(cell_compare(cell_unknown(), cell_integer(INT64_MIN)) < 0);
}

TEST(native_numbers_of_every_length)
{
    static const uint8_t encoded[] = {0xfe, 0x01, 0x02, 0x03, 0x00, 0x02, 0x0f,
                                      0x78, 0x56, 0x34, 0x12, 0xfe, 0x07, 0x00};
    struct cursor cursor = cursor_at((struct bytes){encoded, sizeof(encoded)}, 0);
    assert_int_equal(native_unsigned(&cursor), 127);
    assert_int_equal(native_unsigned(&cursor), 128);
    assert_int_equal(native_unsigned(&cursor), 1 << 14);
    assert_int_equal(native_unsigned(&cursor), 0x12345678);
    assert_true(native_signed(&cursor) == -1);
    assert_false(cursor.overrun);
    native_unsigned(&cursor);
    assert_true(cursor.overrun);
}

TEST(a_file_whose_stream_has_failed_does_not_appear)
{
    AUTO_TEXT struct text path = {0};
    AUTO_NEW_FILE struct new_file file = {0};
    text_format(&path, "%s/coredig-unit-%d", temporary_folder(), getpid());
    assert_succeeds(new_file_init(&file, text_string(&path)));
    // Reading sets the indicator that a failed write would, and leaves nothing to flush.
    assert_int_equal(fgetc(file.stream), EOF);
    bool is_refused = error_consume(new_file_commit(&file));
    assert_int_not_equal(unlink(text_string(&path)), 0);
    assert_true(is_refused);
}

int run_base_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs_agree_with_fnmatch),
        cmocka_unit_test(maps_agree_with_an_array),
        cmocka_unit_test(malformed_text_is_escaped),
        cmocka_unit_test(cells_compare_exactly),
        cmocka_unit_test(a_file_whose_stream_has_failed_does_not_appear),
        cmocka_unit_test(native_numbers_of_every_length),
    };
    return cmocka_run_group_tests_name("base", tests, NULL, NULL);
}
