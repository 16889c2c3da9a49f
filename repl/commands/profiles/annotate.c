// The command `annotate` shows a function's code, with each instruction's share of the samples.

#include <inttypes.h>

#include "core/base/percent.h"
#include "core/modules/source_text.h"
#include "core/stack/frames.h"
#include "repl/commands/commands.h"
#include "repl/language/pipeline.h"

struct annotation {
    struct call *call;
    uint64_t samples;            // The whole function has this many samples.
    struct source_position last; // This is the source of the row before.
    const char *approximation;   // It is as in struct source_chain.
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
    PUBLIC(inlined, CELL_TEXT, COLUMN_HIDDEN)                                                      \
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
    struct source_chain chain = {0};
    struct instruction instruction = {
        .address = address.bits,
        .size = (unsigned)strlen(cell_named(table, cells, "code").text) / 2};
    TRY(instruction_source_chain(call->program, &instruction, &chain));
    const struct source_position *position = &chain.positions[0];
    AUTO_TEXT struct text text = {0};
    AUTO_TEXT struct text source = {0};
    source_append_line(source_find_for(call->program->modules, position->file, position->function),
                       position->line, &text);
    if (position->file && (position->line != annotation->last.line || !annotation->last.file ||
                           !string_equal(position->file, annotation->last.file)))
        text_format(&source, "%s:%u  %s", source_base_name(position->file), position->line,
                    text_string(&text) + strspn(text_string(&text), " "));
    annotation->last = *position;
    if (chain.approximation)
        annotation->approximation = chain.approximation;
    struct cell percent = cell_real(percent_of_whole(samples, annotation->samples));
    return emit(call, annotate_row, .samples = cell_count(samples), .percent = percent,
                .shown_share = cell_if(samples, percent), .address = address,
                .instruction = cell_named(table, cells, "instruction"),
                .symbol = cell_named(table, cells, "symbol"), .file = cell_text(position->file),
                .line = cell_if(position->file, cell_unsigned(position->line)),
                .inlined = cell_text(chain.count > 1 ? position->function : NULL),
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
    TRY(pipeline_run_text(call->session, command, &sink));
    if (annotation.approximation)
        text_format(&call->note, " %s", annotation.approximation);
    return NULL;
}

struct host_search {
    const char *name;
    bool is_inlined;
};

static struct error *match_inlined(void *context, const struct frame *frame)
{
    struct host_search *search = context;
    search->is_inlined |=
        frame->is_inlined && frame->function && string_equal(frame->function, search->name);
    return NULL;
}

// The host is the function with the hottest instruction that was inlined from this one, or NULL.
static struct error *find_host(struct call *call, const char *name, const char **host)
{
    uint64_t most = 0;
    vector_each (spot, &call->session->control.sampling.hot_spots) {
        struct place place = {0};
        struct host_search search = {.name = name};
        if (spot->samples > most)
            TRY(error_keep_fatal(program_place(call->program, spot->address, &place)));
        if (place.name && (place.is_managed || place.module))
            TRY(error_keep_fatal(sampled_each_frame(
                call->program, &(struct physical_frame){.address = spot->address}, match_inlined,
                &search)));
        if (search.is_inlined) {
            *host = place.name;
            most = spot->samples;
        }
    }
    return NULL;
}

static bool has_own_samples(const struct profile *profile, const char *name)
{
    const struct profile_frame *frame = map_get_name(&profile->frames_by_name, name);
    vector_each (node, &profile->nodes) {
        if (frame && frame_kind_is_managed(frame->kind) && node->frame == frame->index &&
            node->self > 0)
            return true;
    }
    return false;
}

// No sample is in code of the function's own, though it may have some.
static struct error *find_unsampled(struct call *call, const char *name, uint64_t *address)
{
    const char *host = NULL;
    TRY(find_host(call, name, &host));
    if (host)
        return error_create(ERROR_NOT_FOUND,
                            "%s ran only where it was inlined; `annotate %s` has the hottest of "
                            "those instructions",
                            name, host);
    AUTO_ERROR struct error *error =
        call_address(call, word_expression(&call->words.items[0]), address);
    if (error && !error_is_fatal(error) &&
        has_own_samples(&call->session->control.sampling.profile, name))
        return error_create(
            ERROR_NOT_FOUND,
            "%s has no machine code to annotate: it ran only in the interpreter, or "
            "its code has been freed since",
            name);
    return TAKE(error);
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
        TRY(find_unsampled(call, name, &address));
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
        "that took the time. Of a method that was compiled twice, it shows the hotter code. "
        "inlined names the function that an instruction was inlined from. Source files are also "
        "looked "
        "for under each --debug-dir.",
    .example = "profile cpu --duration 5; annotate main",
    .table = {COLUMNS(ANNOTATE_COLUMNS)},
    .run = run_annotate_named,
};
