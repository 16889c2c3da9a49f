// What has grown since an earlier dump, or since a saved histogram.

#include <jansson.h>
#include <math.h>

#include "core/base/limits.h"
#include "core/files/mapped_file.h"
#include "core/files/text_file.h"
#include "core/formats/packed/file_kind.h"
#include "core/heap/analysis/growth.h"
#include "core/target/damage.h"
#include "repl/commands/commands.h"
#include "repl/commands/leaks/code_choice.h"

#define BASELINE_REMEDY "give a core dump, or a file from `histogram | save FILE.json`"

static bool is_by_holder(const struct call *call)
{
    const char *by = call_option(call, "by");
    return by && equal_ignoring_case(by, "holder");
}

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
static struct error *check_liveness(const struct call *call, const json_t *live)
{
    if (json_is_false(live))
        return error_create(ERROR_USAGE, "it counts only garbage; save one without --dead");
    if (json_is_true(live) && !call_option(call, "live"))
        return error_create(ERROR_USAGE, "it counts only live objects; add --live");
    if (!json_is_true(live) && call_option(call, "live"))
        return error_create(ERROR_USAGE,
                            "it counts garbage too; drop --live, or save `histogram --live`");
    return NULL;
}

struct baseline {
    struct growth *growth;
    struct partial *partial;
    uint64_t rows;
    bool is_filtered;
    uint64_t rows_expected; // 0 if `select` dropped the column that says
};

static struct error *read_baseline_row(struct call *call, const json_t *row,
                                       struct baseline *baseline)
{
    const char *table = read_text(row, "table");
    const char *type = read_text(row, "type");
    struct amount amount;
    if (table && equal(table, "partial")) {
        const char *cause = read_text(row, "cause");
        bool has_extent = read_amount(row, "bytes_skipped", &amount.bytes);
        partial_add(baseline->partial, 0, has_extent ? amount.bytes : 0, "%s",
                    cause ? cause : "it is partial");
        return NULL;
    }
    if (table && equal(table, "error"))
        return error_create(ERROR_USAGE, "it is the output of a command that failed; save another");
    if (table && !equal(table, "histogram"))
        return NULL;
    if (!table || !type || !read_amount(row, "count", &amount.count) ||
        !read_amount(row, "bytes", &amount.bytes))
        return error_create(ERROR_USAGE, "it is no row of a histogram, which has a table, a type, "
                                         "and whole numbers for count and bytes; " BASELINE_REMEDY);
    TRY(check_liveness(call, json_object_get(row, "live")));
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
static struct error *read_baseline_rows(struct call *call, const struct text *text,
                                        struct baseline *baseline)
{
    for (size_t at = 0; (at += strspn(text_string(text) + at, " \t\n")) < text->length;) {
        json_error_t place;
        CLEANUP(release_json)
        json_t *value =
            json_loadb(text->data + at, text->length - at, JSON_DISABLE_EOF_CHECK, &place);
        if (!value)
            return error_create(ERROR_USAGE, "line %zu: it is not JSON (%s); " BASELINE_REMEDY,
                                count_lines(text, at + (size_t)place.position), place.text);
        struct error *error =
            json_is_array(value) ? NULL : read_baseline_row(call, value, baseline);
        for (size_t i = 0; !error && i < json_array_size(value); i++)
            error = read_baseline_row(call, json_array_get(value, i), baseline);
        if (error)
            return error_wrap(error, "line %zu", count_lines(text, at));
        at += (size_t)place.position;
    }
    return NULL;
}

static struct error *read_baseline(struct call *call, const struct text *text,
                                   struct growth *growth, struct partial *partial)
{
    if (is_by_holder(call))
        return error_create(ERROR_USAGE,
                            "only a core dump records holders; give one, or drop --by");
    struct baseline baseline = {.growth = growth, .partial = partial};
    TRY(read_baseline_rows(call, text, &baseline));
    if (baseline.rows == 0)
        return error_create(ERROR_USAGE, "it has no row of a histogram; " BASELINE_REMEDY);
    if (baseline.is_filtered || (baseline.rows_expected && baseline.rows != baseline.rows_expected))
        return error_create(ERROR_USAGE,
                            "it is not one whole histogram, so what it lacks would pass for "
                            "growth; save one without filters, and use `diff FILE | where`");
    return NULL;
}

static struct error *add_program(const struct call *call, struct program *program,
                                 enum moment moment, struct growth *growth, struct partial *partial)
{
    struct heap *heap;
    TRY(program_heap(program, &heap));
    struct code_choice choice = call_code_choice(call);
    if (is_by_holder(call))
        return growth_add_holders(growth, moment, heap, &choice, partial);
    return growth_add_types(growth, moment, heap,
                            call_option(call, "live") ? ONLY_LIVE : LIVE_OR_DEAD, partial);
}

// The earlier dump is closed before the later one is read, so two graphs are never built together.
static struct error *add_earlier(struct call *call, const char *path, struct growth *growth,
                                 struct partial *partial)
{
    AUTO_MAPPED_FILE struct mapped_file file = {0};
    TRY(mapped_file_init(&file, path));
    if (!file_kind_is_packed(file.bytes) && !file_kind_name_precious(file.bytes)) {
        AUTO_TEXT struct text text = {0};
        TRY(text_file_read(path, LIMIT_SAVED_RESULT, &text));
        return error_wrap(read_baseline(call, &text, growth, partial), "%s", path);
    }
    struct program *earlier;
    TRY(program_open_core(path, &call->session->options, &earlier));
    struct error *error = add_program(call, earlier, EARLIER, growth, partial);
    target_note_damage(earlier->target, partial);
    program_destroy(earlier);
    return error_wrap(error, "%s", path);
}

static struct error *run_diff(struct call *call)
{
    const char *by = call_option(call, "by");
    if (by && !equal_ignoring_case(by, "type") && !equal_ignoring_case(by, "holder"))
        return call_misused(call, "--by takes `type` or `holder`");
    if (!is_by_holder(call) && (call_option(call, "own") || call_option(call, "library")))
        return call_misused(call, "--own and --library go with --by holder");
    const char *path = call_word(call, 0);
    AUTO_GROWTH struct growth growth = {0};
    struct partial earlier = {0};
    TRY(add_earlier(call, path, &growth, &earlier));
    if (is_partial(&earlier))
        partial_add(&call->partial, earlier.address, earlier.bytes_skipped, "in %s, %s", path,
                    earlier.cause);
    TRY(add_program(call, call->program, LATER, &growth, &call->partial));
    growth_finish(&growth);

    int64_t total = 0;
    vector_each (each, &growth.changes) {
        const struct change *change = *each;
        TRY(emit(call, cell_text(change->type), cell_count((uint64_t)count_delta(change)),
                 cell_size((uint64_t)bytes_delta(change)), cell_count(change->amounts[LATER].count),
                 cell_size(change->amounts[LATER].bytes), cell_text(change->holder),
                 cell_if(change->type_id, cell_address(change->type_id))));
        total += bytes_delta(change);
    }
    if (growth.changes.count > 1) {
        text_append_size(&call->note, total < 0 ? -(uint64_t)total : (uint64_t)total);
        text_append(&call->note, total < 0 ? " less in all." : " more in all.");
    }
    return NULL;
}

const struct command command_diff = {
    .name = "diff",
    .operands = "EARLIER",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 1,
    .options =
        {
            {"live", NULL, "only objects that a root keeps alive", OPERAND_NONE},
            {"by", "holder", "live objects by what holds them, between two dumps", OPERAND_WORD},
            CODE_CHOICE_OPTIONS,
        },
    .summary = "What has grown since an earlier dump or a saved histogram, the most bytes first",
    .help =
        "Types and holders are matched by name. count and bytes are the present figures. For "
        "--live, a histogram must have been saved with --live too. With --by holder, an object "
        "counts for its holder as in `leaks`, down to a ten-thousandth of the heap, or else "
        "for the root of its `path`; type is the one that piles up there, or else changed most.",
    .example = "histogram | save before.json; diff before.json",
    .table =
        {
            COLUMNS({"type", CELL_TEXT, COLUMN_LAST | COLUMN_SHRINKS},
                    {"count_delta", CELL_COUNT, 0}, {"bytes_delta", CELL_SIZE, 0},
                    {"count", CELL_COUNT, 0}, {"bytes", CELL_SIZE, 0},
                    {"holder", CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS},
                    {"type_id", CELL_ADDRESS, COLUMN_HIDDEN}),
            .top = 25,
            .if_empty = "Nothing has changed.",
        },
    .pause = PAUSE_AT_REST,
    .run = run_diff,
};
