// The command `diff` shows what has grown since an earlier dump, or since a saved histogram.

#include "core/base/limits.h"
#include "core/diagnosis/kinship.h"
#include "core/files/mapped_file.h"
#include "core/files/text_file.h"
#include "core/formats/packed/file_kind.h"
#include "core/heap/analysis/baseline.h"
#include "core/lifecycle/lifecycle.h"
#include "core/target/damage.h"
#include "repl/commands/code_choice.h"
#include "repl/commands/commands.h"

static bool is_by_holder(const struct call *call)
{
    const char *by = call_option(call, "by");
    return by && string_equal_ignoring_case(by, "holder");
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

static struct error *warn_of_doubt(struct call *call, const char *path, struct program *earlier)
{
    struct kinship kinship;
    TRY(kinship_judge(earlier, call->program, &kinship));
    if (kinship.doubt)
        session_warn(call->session, "%s %s", path, kinship.doubt);
    if (kinship.is_swapped)
        session_warn(call->session, "%s was taken later than the target", path);
    return NULL;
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
        if (is_by_holder(call))
            return error_create(
                ERROR_USAGE, "%s: only a core dump records holders; give one, or drop --by", path);
        return error_wrap(baseline_read(&text, call_option(call, "live"), growth, partial), "%s",
                          path);
    }
    struct program *earlier;
    TRY(program_open_dump(path, &call->session->options, &earlier));
    struct error *error = add_program(call, earlier, EARLIER, growth, partial);
    error = error ? error : warn_of_doubt(call, path, earlier);
    target_note_damage(earlier->target, partial);
    program_destroy(earlier);
    return error_wrap(error, "%s", path);
}

#define DIFF_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(type, CELL_TEXT, COLUMN_LAST | COLUMN_NAMES_TYPE)                                       \
    PUBLIC(count_delta, CELL_COUNT, 0)                                                             \
    PUBLIC(bytes_delta, CELL_SIZE, 0)                                                              \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(bytes, CELL_SIZE, 0)                                                                    \
    SECRET(holder, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)
DEFINE_ROW(diff_row, DIFF_COLUMNS);

static struct error *run_diff(struct call *call)
{
    const char *by = call_option(call, "by");
    if (by && !string_equal_ignoring_case(by, "type") && !string_equal_ignoring_case(by, "holder"))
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
        TRY(emit(call, diff_row, .type = cell_text(change->type),
                 .count_delta = cell_count((uint64_t)count_delta(change)),
                 .bytes_delta = cell_size((uint64_t)bytes_delta(change)),
                 .count = cell_count(change->amounts[LATER].count),
                 .bytes = cell_size(change->amounts[LATER].bytes),
                 .holder = cell_text(change->holder),
                 .type_id = cell_if(change->type_id, cell_address(change->type_id))));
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
        "for the root of its `path`; type is the one that accumulates there, or else changed most.",
    .example = "histogram | save before.json; diff before.json",
    .table =
        {
            COLUMNS(DIFF_COLUMNS),
            .top = 25,
            .if_empty = "Nothing has changed.",
        },
    .pause = PAUSE_AT_REST,
    .concludes = true,
    .also_reads = READS_HEAP_DUMP,
    .run = run_diff,
};
