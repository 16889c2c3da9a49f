// The command `rss` shows a process's memory by owner, and which owner has grown.

#include "core/lifecycle/lifecycle.h"
#include "core/memory/owners.h"
#include "core/target/system.h"
#include "repl/commands/commands.h"

enum {
    NAMED_PARTS = 3
};

// A line is one row: an owner, or with --parts one part of it.
struct line {
    enum memory_owner owner;
    const char *part;
    int64_t now[MEASURES];
    int64_t change[MEASURES];
};

struct report {
    struct call *call;
    VECTOR(struct line *) lines;
    struct map by_part[OWNER_COUNT];
};

static void report_deinit(struct report *report)
{
    vector_deinit(&report->lines);
    array_each (parts, report->by_part)
        map_deinit(parts);
}

static struct error *add_account(struct report *report, const struct account *account,
                                 bool is_earlier)
{
    struct arena *arena = &report->call->arena;
    struct map *parts = &report->by_part[account->owner];
    const char *name = account->part ? account->part : "";
    struct line *line = map_get_name(parts, name);
    if (!line) {
        name = ALLOCATED(arena_string(arena, name));
        line = ALLOCATED(arena_new(arena, struct line, 1));
        *line = (struct line){.owner = account->owner, .part = account->part ? name : NULL};
        TRY(map_put_name(parts, name, line));
        TRY(vector_push(&report->lines, line));
    }
    for (size_t i = 0; i < MEASURES; i++) {
        int64_t bytes = (int64_t)min_u64(account->amount.bytes[i], INT64_MAX / 4);
        line->now[i] += is_earlier ? 0 : bytes;
        line->change[i] += is_earlier ? -bytes : bytes;
    }
    return NULL;
}

static struct error *add_program(struct report *report, struct program *program,
                                 struct partial *partial)
{
    AUTO_LEDGER struct ledger ledger = {0};
    if (call_option(report->call, "diff"))
        TRY(memory_require_residency(program->target));
    TRY(memory_find_owners(program, &ledger, partial));
    vector_each (account, &ledger.accounts) {
        if ((*account)->amount.bytes[RESIDENT] || (*account)->amount.bytes[COMMITTED])
            TRY(add_account(report, *account, program != report->call->program));
    }
    return NULL;
}

static struct error *add_earlier(struct report *report, const char *path)
{
    struct call *call = report->call;
    struct program *earlier;
    struct partial partial = {0};
    TRY(program_open_dump(path, &call->session->options, &earlier));
    if (earlier->target->knows_residency != call->program->target->knows_residency)
        partial_add(&call->partial, 0, 0,
                    "only one of the two records which pages were resident, so they are not "
                    "measured alike; take both with `snapshot`");
    struct error *error = add_program(report, earlier, &partial);
    program_destroy(earlier);
    if (is_partial(&partial))
        partial_add(&call->partial, partial.address, partial.bytes_skipped, "in %s, %s", path,
                    partial.cause);
    return error_wrap(error, "%s", path);
}

// Lines are ordered by their change. Without an earlier dump, the change is the whole amount.
static int compare_lines(const void *left, const void *right)
{
    const struct line *a = *(const struct line *const *)left;
    const struct line *b = *(const struct line *const *)right;
    if (a->change[RESIDENT] != b->change[RESIDENT])
        return a->change[RESIDENT] < b->change[RESIDENT] ? 1 : -1;
    if (a->change[RESIDENT] == 0 && a->change[COMMITTED] != b->change[COMMITTED])
        return a->change[COMMITTED] < b->change[COMMITTED] ? 1 : -1;
    if (a->owner != b->owner)
        return compare_u64(a->owner, b->owner);
    return strcmp(a->part ? a->part : "", b->part ? b->part : "");
}

#define RSS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                    \
    PUBLIC(owner, CELL_TEXT, 0)                                                                    \
    PUBLIC(part, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_LAST)                        \
    PUBLIC(resident_delta, CELL_SIZE, COLUMN_OPTIONAL)                                             \
    PUBLIC(resident, CELL_SIZE, 0)                                                                 \
    PUBLIC(committed, CELL_SIZE, 0)                                                                \
    PUBLIC(committed_delta, CELL_SIZE, COLUMN_HIDDEN)                                              \
    PUBLIC(largest, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_KEEPS_START)              \
    PUBLIC(estimated, CELL_BOOL, COLUMN_HIDDEN)
DEFINE_ROW(rss_row, RSS_COLUMNS);

static struct error *emit_line(struct call *call, const struct line *line, const char *largest)
{
    bool is_diff = call_option(call, "diff");
    return emit(call, rss_row, .owner = cell_text(memory_owner_name(line->owner)),
                .part = cell_text(line->part),
                .resident_delta = cell_if(is_diff, cell_size((uint64_t)line->change[RESIDENT])),
                .resident = cell_if(!call->program->target->omission,
                                    cell_size((uint64_t)line->now[RESIDENT])),
                .committed = cell_size((uint64_t)line->now[COMMITTED]),
                .committed_delta = cell_if(is_diff, cell_size((uint64_t)line->change[COMMITTED])),
                .largest = cell_text(largest),
                .estimated = cell_bool(!call->program->target->knows_residency));
}

static void append_largest(const struct report *report, enum memory_owner owner, struct text *text)
{
    unsigned named = 0;
    vector_each (each, &report->lines) {
        const struct line *line = *each;
        if (line->owner != owner || !line->part || line->change[RESIDENT] <= 0 ||
            named == NAMED_PARTS)
            continue;
        text_format(text, "%s%s ", named++ ? ", " : "",
                    target_base_name(report->call->program->target, line->part));
        text_append_size(text, (uint64_t)line->change[RESIDENT]);
    }
}

static struct error *emit_owners(const struct report *report)
{
    struct line totals[OWNER_COUNT] = {0};
    struct line *order[OWNER_COUNT];
    size_t count = 0;
    vector_each (each, &report->lines) {
        for (size_t i = 0; i < MEASURES; i++) {
            totals[(*each)->owner].now[i] += (*each)->now[i];
            totals[(*each)->owner].change[i] += (*each)->change[i];
        }
    }
    for (enum memory_owner owner = 0; owner < OWNER_COUNT; owner++) {
        totals[owner].owner = owner;
        if (report->by_part[owner].count > 0)
            order[count++] = &totals[owner];
    }
    qsort(order, count, sizeof(struct line *), compare_lines);
    for (size_t i = 0; i < count; i++) {
        AUTO_TEXT struct text largest = {0};
        append_largest(report, order[i]->owner, &largest);
        TRY(text_check(&largest));
        TRY(emit_line(report->call, order[i], largest.data));
    }
    return NULL;
}

static void append_usage(const struct recorded_usage *usage, struct text *note)
{
    if (!usage->resident)
        return;
    text_append(note, note->length ? " The system counted " : "The system counted ");
    text_append_size(note, usage->resident);
    text_append(note, " as resident, at most ");
    text_append_size(note, usage->peak_resident);
    text_append(note, " so far, and ");
    text_append_size(note, usage->private_committed);
    text_append(note, " as committed to this process alone.");
}

static void write_note(const struct report *report)
{
    struct call *call = report->call;
    int64_t total = 0;
    int64_t change = 0;
    vector_each (line, &report->lines) {
        total += (*line)->now[RESIDENT];
        change += (*line)->change[RESIDENT];
    }
    text_append_size(&call->note, (uint64_t)total);
    text_append(&call->note, " in all");
    if (call_option(call, "diff")) {
        text_append(&call->note, ", which is ");
        text_append_size(&call->note, (uint64_t)(change < 0 ? -change : change));
        text_append(&call->note, change < 0 ? " less" : " more");
    }
    text_append(&call->note, ".");
    if (!call->program->target->knows_residency)
        session_warn(call->session,
                     "this dump does not record what was resident, so its pages that are not all "
                     "zeros are counted: swapped ones too, and of mapped files whatever the dumper "
                     "wrote; %s",
                     system_of(call->program->target)->residency_remedy);
}

// A dump without a map of the address space may still have the system's own total.
static struct error *emit_total(struct call *call)
{
    const struct target *target = call->program->target;
    if (!target->usage.resident || call_option(call, "diff"))
        return memory_require_residency(target);
    return emit(call, rss_row, .owner = cell_text(memory_owner_name(OWNER_UNEXPLAINED)),
                .resident = cell_size(target->usage.resident), .estimated = cell_bool(false));
}

static struct error *run_rss(struct call *call)
{
    CLEANUP(report_deinit) struct report report = {.call = call};
    const struct target *target = call->program->target;
    TRY(partial_go_on_without(&call->partial, "of the owners' resident sizes",
                              memory_require_residency(target)));
    if (target->omits_mappings) {
        append_usage(&target->usage, &call->note);
        return emit_total(call);
    }
    TRY(add_program(&report, call->program, &call->partial));
    if (call_option(call, "diff"))
        TRY(add_earlier(&report, call_option(call, "diff")));
    vector_sort(&report.lines, compare_lines);
    if (!target->omission)
        write_note(&report);
    append_usage(&target->usage, &call->note);
    if (!call_option(call, "parts"))
        return emit_owners(&report);
    vector_each (line, &report.lines)
        TRY(emit_line(call, *line, NULL));
    return NULL;
}

const struct command command_rss = {
    .name = "rss",
    .options =
        {
            {"diff", "EARLIER", "what has grown since this dump", OPERAND_FILE},
            {"parts", NULL, "a row for each arena, thread, file and unexplained mapping",
             OPERAND_NONE},
        },
    .summary = "The whole process's memory, by owner",
    .help = "resident adds up to the kernel's figure, for a process or a snapshot. Other dumps do "
            "not record it, and then estimated is true. committed is what is mapped for use, "
            "touched or not. largest names an owner's largest parts, or those that grew most. "
            "A small minidump has only committed, or only the system's total.",
    .example = "rss",
    .table =
        {
            COLUMNS(RSS_COLUMNS),
            .top = 40,
        },
    .pause = PAUSE_AT_REST,
    .run = run_rss,
};
