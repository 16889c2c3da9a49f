#include "core/heap/analysis/baseline.h"

#include <jansson.h>
#include <math.h>

#define BASELINE_REMEDY "give a core dump, or a file from `histogram | save FILE.json`"

static void release_json(json_t **json)
{
    json_decref(*json);
}

static bool read_amount(const json_t *row, const char *key, uint64_t *amount)
{
    const json_t *number = json_object_get(row, key);
    // Tools that know only doubles write 5 as 5.0.
    double real = json_real_value(number);
    bool is_whole = json_is_real(number) && real >= 0 && real < 0x1p53 && real == floor(real);
    *amount = is_whole ? (uint64_t)real : (uint64_t)json_integer_value(number);
    return is_whole || (json_is_integer(number) && json_integer_value(number) >= 0);
}

static const char *read_text(const json_t *row, const char *key)
{
    return json_string_value(json_object_get(row, key));
}

// Counts of live objects beside counts of all would show garbage as growth.
static struct error *check_liveness(bool wants_live, const json_t *live)
{
    if (json_is_false(live))
        return error_create(ERROR_USAGE, "it counts only garbage; save one without --dead");
    if (json_is_true(live) && !wants_live)
        return error_create(ERROR_USAGE, "it counts only live objects; add --live");
    if (!json_is_true(live) && wants_live)
        return error_create(ERROR_USAGE,
                            "it counts garbage too; drop --live, or save `histogram --live`");
    return NULL;
}

struct baseline {
    bool wants_live;
    struct growth *growth;
    struct partial *partial;
    uint64_t rows;
    bool is_filtered;
    uint64_t rows_expected; // This is 0 if `select` dropped the column `type_count`.
};

static struct error *read_baseline_row(const json_t *row, struct baseline *baseline)
{
    const char *table = read_text(row, "table");
    const char *type = read_text(row, "type");
    struct amount amount;
    if (table && string_equal(table, "partial")) {
        const char *cause = read_text(row, "cause");
        bool has_extent = read_amount(row, "bytes_skipped", &amount.bytes);
        partial_add(baseline->partial, 0, has_extent ? amount.bytes : 0, "%s",
                    cause ? cause : "it is partial");
        return NULL;
    }
    if (table && string_equal(table, "error"))
        return error_create(ERROR_USAGE, "it is the output of a command that failed; save another");
    if (table && !string_equal(table, "histogram"))
        return NULL;
    if (!table || !type || !read_amount(row, "count", &amount.count) ||
        !read_amount(row, "bytes", &amount.bytes))
        return error_create(ERROR_USAGE, "it is no row of a histogram, which has a table, a type, "
                                         "and whole numbers for count and bytes; " BASELINE_REMEDY);
    TRY(check_liveness(baseline->wants_live, json_object_get(row, "live")));
    baseline->rows++;
    baseline->is_filtered |= json_is_null(json_object_get(row, "type_count"));
    read_amount(row, "type_count", &baseline->rows_expected);
    return growth_add_type(baseline->growth, EARLIER, type, amount);
}

static size_t count_lines(const struct text *text, size_t end)
{
    size_t line = 1;
    for (size_t i = 0; i < min_u64(end, text->length); i++)
        line += text->data[i] == '\n';
    return line;
}

// jq may have spread a row over several lines, or gathered the rows in an array.
static struct error *read_baseline_rows(const struct text *text, struct baseline *baseline)
{
    for (size_t at = 0; (at += strspn(text_string(text) + at, " \t\n")) < text->length;) {
        json_error_t place;
        CLEANUP(release_json)
        json_t *value =
            json_loadb(text->data + at, text->length - at, JSON_DISABLE_EOF_CHECK, &place);
        if (!value)
            return error_create(ERROR_USAGE, "line %zu: it is not JSON (%s); " BASELINE_REMEDY,
                                count_lines(text, at + (size_t)place.position), place.text);
        struct error *error = json_is_array(value) ? NULL : read_baseline_row(value, baseline);
        for (size_t i = 0; !error && i < json_array_size(value); i++)
            error = read_baseline_row(json_array_get(value, i), baseline);
        if (error)
            return error_wrap(error, "line %zu", count_lines(text, at));
        at += (size_t)place.position;
    }
    return NULL;
}

struct error *baseline_read(const struct text *text, bool wants_live, struct growth *growth,
                            struct partial *partial)
{
    struct baseline baseline = {.wants_live = wants_live, .growth = growth, .partial = partial};
    TRY(read_baseline_rows(text, &baseline));
    if (baseline.rows == 0)
        return error_create(ERROR_USAGE, "it has no row of a histogram; " BASELINE_REMEDY);
    if (baseline.is_filtered || (baseline.rows_expected && baseline.rows != baseline.rows_expected))
        return error_create(ERROR_USAGE,
                            "it is not one whole histogram, so what it lacks would pass for "
                            "growth; save one without filters, and use `diff FILE | where`");
    return NULL;
}
