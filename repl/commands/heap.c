// The whole heap: counted, listed and checked.

#include <strings.h>

#include "core/heap/histogram.h"
#include "core/heap/verify.h"
#include "repl/commands/commands.h"
#include "repl/commands/type_names.h"

#define FILTER_OPTIONS                                                                             \
    {"type", "GLOB", "only types whose whole name matches", OPERAND_HEAP_TYPE},                    \
        {"type-contains", "TEXT", "only types whose name has this in it", OPERAND_HEAP_TYPE},      \
        {"type-id", "ADDR", "only the type with this type_id", OPERAND_WORD},                      \
        {"generation", "NAME", "only this generation", OPERAND_WORD},                              \
        {"min-size", "BYTES", "only objects at least this large", OPERAND_WORD},                   \
        {"max-size", "BYTES", "only objects at most this large", OPERAND_WORD},                    \
        {"live", NULL, "only objects that a root keeps alive", OPERAND_NONE},                      \
    {                                                                                              \
        "dead", NULL, "only garbage that has yet to be collected", OPERAND_NONE                    \
    }

struct generation_search {
    const char *typed;
    const char *found;
    struct text names;
};

static struct error *match_generation(void *context, const struct generation *generation)
{
    struct generation_search *search = context;
    const char *name = generation->name;
    bool is_its_number = starts_with(name, "gen") && equal(name + strlen("gen"), search->typed);
    if (is_its_number || strcasecmp(name, search->typed) == 0)
        search->found = name;
    text_format(&search->names, "%s%s", search->names.length ? ", " : "", name);
    return NULL;
}

static struct error *read_generation(struct call *call, const char *typed, const char **name)
{
    struct generation_search search = {.typed = typed};
    struct error *error =
        program_call(call->program, "generations", generations, match_generation, &search);
    if (!error && !search.found)
        error = error_create(ERROR_USAGE, "no generation is called %s; this heap has %s", typed,
                             text_string(&search.names));
    text_deinit(&search.names);
    *name = search.found;
    return error;
}

static struct error *read_filter(struct call *call, struct object_filter *filter)
{
    *filter = (struct object_filter){.type_glob = call_option(call, "type")};
    if (call_option(call, "type-contains") && filter->type_glob)
        return call_misused(call, "give --type or --type-contains, not both");
    if (call_option(call, "type-contains"))
        filter->type_glob =
            ALLOCATED(arena_format(&call->arena, "*%s*", call_option(call, "type-contains")));
    if (call_option(call, "type-id"))
        TRY(call_address(call, call_option(call, "type-id"), &filter->type_id));
    if (call_option(call, "generation"))
        TRY(read_generation(call, call_option(call, "generation"), &filter->generation));
    if (filter->type_glob)
        call->table.if_empty =
            "No object matches; --type must match the whole name, as in --type '*Order*'.";
    if (call_option(call, "live") && call_option(call, "dead"))
        return call_misused(call, "give --live or --dead, not both");
    if (call_option(call, "live"))
        filter->liveness = ONLY_LIVE;
    if (call_option(call, "dead"))
        filter->liveness = ONLY_DEAD;
    TRY(call_option_number(call, "min-size", &filter->min_size));
    return call_option_number(call, "max-size", &filter->max_size);
}

// Without this, a mistyped name would count as 0 in a gate. A script's own guesses are its affair.
static struct error *warn_of_unknown_type(struct call *call, const struct object_filter *filter)
{
    if (call->rows > 0 || !filter->type_glob || call->session->streams)
        return NULL;
    struct error *error = require_known_type(call->program, filter->type_glob);
    if (error && error->code == ERROR_NOT_FOUND)
        session_warn(call->session, "%s", error->message);
    return error_keep_fatal(error);
}

static struct error *run_histogram(struct call *call)
{
    struct heap *heap;
    struct object_filter filter;
    AUTO_VECTOR type_totals totals = {0};
    TRY(program_heap(call->program, &heap));
    TRY(read_filter(call, &filter));
    TRY(heap_histogram(heap, &filter, &totals, &call->partial));
    bool selects = filter.type_glob || filter.type_id || filter.generation || filter.min_size ||
                   filter.max_size;
    uint64_t count = 0;
    uint64_t bytes = 0;
    vector_each (total, &totals) {
        TRY(emit(call, cell_text(total->name), cell_count(total->count), cell_size(total->bytes),
                 cell_if(total->id, cell_address(total->id)),
                 cell_if(filter.liveness != LIVE_OR_DEAD, cell_bool(filter.liveness == ONLY_LIVE)),
                 cell_if(!selects, cell_count(totals.count))));
        count += total->count;
        bytes += total->bytes;
    }
    if (totals.count > 1) {
        text_append_grouped(&call->note, count);
        text_format(&call->note, " objects of %zu types, ", totals.count);
        text_append_size(&call->note, bytes);
        text_append(&call->note, " in all.");
        if (heap->map.filler_note && filter.liveness != ONLY_LIVE)
            text_format(&call->note, " %s", heap->map.filler_note);
    }
    return warn_of_unknown_type(call, &filter);
}

const struct command command_histogram = {
    .name = "histogram",
    .options = {FILTER_OPTIONS},
    .summary = "Objects counted by type, the most bytes first",
    .help = "bytes is what the objects occupy, padding included. Free space is not an object. The "
            "anonymous objects that hold static fields count as one type, (statics). live is null "
            "unless --live or --dead was given. type_count is the number of rows, or null if "
            "another option left some objects out; by it `diff` knows a whole histogram.",
    .example = "histogram --type 'System.*' | head 10",
    .table =
        {
            COLUMNS({"type", CELL_TEXT, COLUMN_LAST | COLUMN_SHRINKS}, {"count", CELL_COUNT, 0},
                    {"bytes", CELL_SIZE, 0}, {"type_id", CELL_ADDRESS, COLUMN_HIDDEN},
                    {"live", CELL_BOOL, COLUMN_HIDDEN}, {"type_count", CELL_COUNT, COLUMN_HIDDEN}),
            .top = 25,
            .if_empty = "No object matches.",
        },
    .pause = PAUSE_AT_REST,
    .run = run_histogram,
};

static struct error *emit_object(void *context, const struct heap_object *object,
                                 const struct heap_region *region)
{
    struct call *call = context;
    const char *name;
    TRY(heap_type_name(call->program->heap, object->type, &name));
    return emit(call, cell_address(object->address), cell_text(name), cell_size(object->size),
                cell_text(region->generation), cell_address(object->type->id));
}

static struct error *run_objects(struct call *call)
{
    struct heap *heap;
    struct object_filter filter;
    TRY(program_heap(call->program, &heap));
    TRY(read_filter(call, &filter));
    if (call_option(call, "short")) {
        call->table.column_count = 1;
        call->table.style = STYLE_BARE;
    }
    TRY(heap_each_object(heap, &filter, emit_object, call, &call->partial));
    return warn_of_unknown_type(call, &filter);
}

const struct command command_objects = {
    .name = "objects",
    .options = {FILTER_OPTIONS, {"short", NULL, "addresses only", OPERAND_NONE}},
    .summary = "Objects one by one, in address order",
    .help = "In a pipeline, expressions see each object's fields as well as the columns. A column "
            "wins over a field of the same name; this.size is the field.",
    .example = "objects --type System.String | where Length > 20 | head 3 | object",
    .table =
        {
            COLUMNS({"address", CELL_ADDRESS, 0}, {"type", CELL_TEXT, COLUMN_LAST | COLUMN_SHRINKS},
                    {"size", CELL_SIZE, 0}, {"generation", CELL_TEXT, 0},
                    {"type_id", CELL_ADDRESS, COLUMN_HIDDEN}),
            .lists_objects = true,
            .if_empty = "No object matches.",
        },
    .pause = PAUSE_AT_REST,
    .run = run_objects,
};

static struct error *emit_problem(void *context, const struct heap_problem *problem)
{
    return emit(context, cell_address(problem->address), cell_text(problem->problem),
                cell_if(problem->previous, cell_address(problem->previous)),
                cell_if(problem->bytes_skipped, cell_size(problem->bytes_skipped)));
}

static struct error *run_verify(struct call *call)
{
    struct heap *heap;
    struct verify_totals totals;
    TRY(program_heap(call->program, &heap));
    TRY(heap_verify(heap, emit_problem, call, &totals, &call->partial));
    text_append(&call->note, call->has_emitted ? "Checked " : "No problems in ");
    text_append_grouped(&call->note, totals.objects);
    text_append(&call->note, " objects and ");
    text_append_grouped(&call->note, totals.references);
    text_append(&call->note, " references.");
    return NULL;
}

const struct command command_verify = {
    .name = "verify",
    .summary = "Check that every region parses and every reference lands on an object",
    .help = "A sound heap gives no rows. Where an object cannot be parsed, previous is the last "
            "good one before it, whose length may be what is wrong.",
    .example = "set problems = (verify | count); assert $problems == 0",
    .table = {COLUMNS({"address", CELL_ADDRESS, 0}, {"problem", CELL_TEXT, 0},
                      {"previous", CELL_ADDRESS, COLUMN_OPTIONAL},
                      {"bytes_skipped", CELL_SIZE, COLUMN_OPTIONAL})},
    .pause = PAUSE_AT_REST,
    .run = run_verify,
};
