// The command `annotate` shows a function's code, with each instruction's share of the samples.

#include <inttypes.h>

#include "core/base/percent.h"
#include "core/modules/source_text.h"
#include "repl/commands/commands.h"
#include "repl/language/pipeline.h"

struct annotation {
    struct call *call;
    uint64_t samples; // The whole function has this many samples.
    uint64_t line;    // This is the source line of the row before.
    bool only_counts;
};

static struct cell cell_named(const struct table *table, const struct cell *cells, const char *name)
{
    return cells[table_find_column(table, name)];
}

#define ANNOTATE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                               \
    PUBLIC(samples, CELL_COUNT, COLUMN_HIDDEN)                                                     \
    PUBLIC(percent, CELL_REAL, COLUMN_HIDDEN)                                                      \
    FOR_PEOPLE(shown_share, "share", CELL_REAL, COLUMN_OPTIONAL)                                   \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    SECRET(instruction, CELL_TEXT, 0)                                                              \
    PUBLIC(symbol, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    PUBLIC(file, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(line, CELL_UNSIGNED, COLUMN_HIDDEN)                                                     \
    SECRET(text, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    FOR_PEOPLE(shown_source, "source", CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)
DEFINE_ROW(annotate_row, ANNOTATE_COLUMNS);

static struct error *take_instruction(void *context, const struct table *table,
                                      const struct cell *cells)
{
    struct annotation *annotation = context;
    struct call *call = annotation->call;
    struct cell address = cell_named(table, cells, "address");
    const struct hot_spot *spot =
        vector_floor(&call->session->control.sampling.hot_spots, address.bits);
    uint64_t samples = spot && spot->address == address.bits ? spot->samples : 0;
    if (annotation->only_counts) {
        annotation->samples += samples;
        return NULL;
    }
    struct cell file = cell_named(table, cells, "file");
    struct cell line = cell_named(table, cells, "line");
    AUTO_TEXT struct text text = {0};
    AUTO_TEXT struct text source = {0};
    source_append_line(source_find(call->program->modules, file.text), (unsigned)line.bits, &text);
    if (file.text && line.bits != annotation->line)
        text_format(&source, "%s:%" PRIu64 "  %s", source_base_name(file.text), line.bits,
                    text_string(&text) + strspn(text_string(&text), " "));
    annotation->line = line.bits;
    struct cell percent = cell_real(percent_of_whole(samples, annotation->samples));
    return emit(call, annotate_row, .samples = cell_count(samples), .percent = percent,
                .shown_share = cell_if(samples, percent), .address = address,
                .instruction = cell_named(table, cells, "instruction"),
                .symbol = cell_named(table, cells, "symbol"), .file = file, .line = line,
                .text = cell_text(text.data), .shown_source = cell_text(source.data));
}

static struct error *run_annotate(struct call *call, uint64_t address)
{
    struct annotation annotation = {.call = call, .only_counts = true};
    struct row_sink sink = {take_instruction, &annotation, NULL};
    struct place place;
    if (call->session->control.sampling.hot_spots.count == 0)
        return error_create(
            ERROR_USAGE,
            "there are no samples of the CPU yet; run `profile cpu --duration 10` first");
    TRY(program_place(call->program, address, &place));
    const char *command = ALLOCATED(
        arena_format(&call->arena, "disassemble 0x%" PRIx64, place.name ? place.start : address));
    TRY(pipeline_run_text(call->session, command, &sink));
    annotation.only_counts = false;
    text_format(&call->note, "%" PRIu64 " of the %" PRIu64 " samples.", annotation.samples,
                call->session->control.sampling.summary.tally.samples);
    return pipeline_run_text(call->session, command, &sink);
}

// A method that was compiled again has several bodies, of which the samples say which matters.
static struct error *run_annotate_named(struct call *call)
{
    const char *name = call_word(call, 0);
    uint64_t address = 0;
    uint64_t most = 0;
    vector_each (spot, &call->session->control.sampling.hot_spots) {
        struct place place = {0};
        if (spot->samples > most)
            TRY(error_keep_fatal(program_place(call->program, spot->address, &place)));
        if (place.name && string_equal(place.name, name)) {
            address = spot->address;
            most = spot->samples;
        }
    }
    if (!address)
        TRY(call_address(call, word_expression(&call->words.items[0]), &address));
    return run_annotate(call, address);
}

const struct command command_annotate = {
    .name = "annotate",
    .operands = "FUNCTION",
    .operand = OPERAND_SYMBOL,
    .least_words = 1,
    .most_words = 1,
    .summary =
        "A function's code and source lines, with each instruction's share of the latest profile",
    .help =
        "percent is of the function's own samples. A sample often lands just after the instruction "
        "that took the time. Of a method that was compiled twice, it shows the hotter code.",
    .example = "profile cpu --duration 5; annotate main",
    .table = {COLUMNS(ANNOTATE_COLUMNS)},
    .run = run_annotate_named,
};
