// These commands count, list and check the objects of the whole heap.

#include "repl/commands/heap/heap.h"

#include <inttypes.h>
#include <strings.h>

#include "core/heap/analysis/type_groups.h"
#include "core/heap/walk/verify.h"
#include "repl/commands/commands.h"
#include "repl/commands/heap/type_names.h"

#define FILTER_OPTIONS                                                                             \
    {"type", "GLOB", "only types whose whole name matches", OPERAND_HEAP_TYPE},                    \
        {"type-contains", "TEXT", "only types whose name has this in it", OPERAND_HEAP_TYPE},      \
        SUBTYPES_OPTION, {"type-id", "ADDR", "only the type with this type_id", OPERAND_WORD},     \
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
    bool is_its_number =
        string_starts_with(name, "gen") && string_equal(name + strlen("gen"), search->typed);
    if (is_its_number || strcasecmp(name, search->typed) == 0)
        search->found = name;
    text_format(&search->names, "%s%s", search->names.length ? ", " : "", name);
    return NULL;
}

static struct error *read_generation(struct call *call, const char *typed, const char **name)
{
    struct generation_search search = {.typed = typed};
    struct error *error = program_call(call->program, "generations", collector.generations,
                                       match_generation, &search);
    if (!error && !search.found)
        error = error_create(ERROR_USAGE, "no generation is called %s; this heap has %s", typed,
                             text_string(&search.names));
    text_deinit(&search.names);
    *name = search.found;
    return error;
}

struct error *call_read_filter(struct call *call, struct object_filter *filter)
{
    *filter = (struct object_filter){.type_glob = call_option(call, "type")};
    if (call_option(call, "type-contains") && filter->type_glob)
        return call_misused(call, "give --type or --type-contains, not both");
    if (call_option(call, "type-contains"))
        filter->type_glob =
            ALLOCATED(arena_format(&call->arena, "*%s*", call_option(call, "type-contains")));
    filter->with_subtypes = call_option(call, "subtypes");
    if (filter->with_subtypes && !filter->type_glob)
        return call_misused(call, "--subtypes goes with --type");
    if (filter->with_subtypes && call->program->runtime.file.format)
        partial_add(
            &call->partial, 0, 0,
            "a heap dump does not say which interfaces a class has, so only base classes match");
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

// Without the warning, a mistyped name would count as 0 objects in a check that gates a build. A
// pipeline that Lua reads gets none, since a script may try names that the program lacks.
static struct error *warn_of_unknown_type(struct call *call, const struct object_filter *filter)
{
    if (call->rows > 0 || !filter->type_glob || call->session->scripts.streams)
        return NULL;
    struct error *error = require_known_type(call->program, filter->type_glob);
    if (error && error->code == ERROR_NOT_FOUND)
        session_warn(call->session, "%s", error->message);
    return error_keep_fatal(error);
}

#define GROUP_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    SECRET(name, CELL_TEXT, COLUMN_LAST | COLUMN_SHRINKS)                                          \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(bytes, CELL_SIZE, 0)                                                                    \
    PUBLIC(types, CELL_COUNT, 0)                                                                   \
    PUBLIC(library, CELL_BOOL, COLUMN_OPTIONAL)                                                    \
    PUBLIC(address, CELL_ADDRESS, COLUMN_OPTIONAL)
DEFINE_ROW(group_row, GROUP_COLUMNS);

// None of these has the column `type`, without which `diff` takes no baseline.
static const struct grouping {
    enum type_grouping by;
    const char *name; // The name is the value of --by, and also that of the first column.
} groupings[] = {
    {BY_PACKAGE, "namespace"},
    {BY_PACKAGE, "package"},
    {BY_MODULE, "module"},
    {BY_LOADER, "loader"},
};

// The result is NULL for a histogram by type.
static struct error *read_grouping(struct call *call, const struct grouping **result)
{
    const char *by = call_option(call, "by");
    *result = NULL;
    array_each (grouping, groupings) {
        if (by && string_equal_ignoring_case(by, grouping->name))
            *result = grouping;
    }
    if (by && !*result && !string_equal_ignoring_case(by, "type"))
        return call_misused(call, "--by takes type, namespace, package, module or loader");
    return NULL;
}

static struct error *emit_groups(struct call *call, const struct grouping *grouping,
                                 const type_totals *totals)
{
    AUTO_VECTOR type_groups groups = {0};
    const struct table whole = {COLUMNS(GROUP_COLUMNS)};
    call->table.column_count = 0;
    // Only a loader has an address, which is the last column.
    for (size_t i = 0; i < whole.column_count - (grouping->by != BY_LOADER); i++) {
        struct column column = whole.columns[i];
        column.name = i == 0 ? grouping->name : column.name;
        TRY(call_add_column(call, column));
    }
    TRY(heap_group_types(call->program->heap, totals, grouping->by, &groups, &call->partial));
    vector_each (group, &groups) {
        bool is_mixed = group->library_types > 0 && group->library_types < group->types;
        TRY(emit(call, group_row,
                 .name = cell_text(group->name && !*group->name ? "(none)" : group->name),
                 .count = cell_count(group->count), .bytes = cell_size(group->bytes),
                 .types = cell_count(group->types),
                 .library = cell_if(!is_mixed, cell_bool(group->library_types > 0)),
                 .address = cell_if(group->loader, cell_address(group->loader))));
    }
    return NULL;
}

#define HISTOGRAM_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                              \
    PUBLIC(type, CELL_TEXT, COLUMN_LAST | COLUMN_NAMES_TYPE)                                       \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(bytes, CELL_SIZE, 0)                                                                    \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(live, CELL_BOOL, COLUMN_HIDDEN)                                                         \
    PUBLIC(type_count, CELL_COUNT, COLUMN_HIDDEN)
DEFINE_ROW(histogram_row, HISTOGRAM_COLUMNS);

static struct error *emit_types(struct call *call, const struct object_filter *filter,
                                const type_totals *totals)
{
    bool selects = filter->type_glob || filter->type_id || filter->generation || filter->min_size ||
                   filter->max_size;
    vector_each (total, totals)
        TRY(emit(call, histogram_row, .type = cell_text(total->name),
                 .count = cell_count(total->count), .bytes = cell_size(total->bytes),
                 .type_id = cell_if(total->id, cell_address(total->id)),
                 .live = cell_if(filter->liveness != LIVE_OR_DEAD,
                                 cell_bool(filter->liveness == ONLY_LIVE)),
                 .type_count = cell_if(!selects, cell_count(totals->count))));
    return NULL;
}

static void note_trace(struct call *call, const struct heap *heap)
{
    if (heap->is_traced)
        text_format(&call->note,
                    "%sThis heap is read from its roots, so it shows live objects only.",
                    call->note.length ? " " : "");
}

static struct error *run_histogram(struct call *call)
{
    struct heap *heap;
    struct object_filter filter;
    const struct grouping *grouping;
    AUTO_VECTOR type_totals totals = {0};
    TRY(program_heap(call->program, &heap));
    TRY(call_read_filter(call, &filter));
    TRY(read_grouping(call, &grouping));
    TRY(heap_histogram(heap, &filter, &totals, &call->partial));
    TRY(grouping ? emit_groups(call, grouping, &totals) : emit_types(call, &filter, &totals));
    uint64_t count = 0;
    uint64_t bytes = 0;
    vector_each (total, &totals) {
        count += total->count;
        bytes += total->bytes;
    }
    if (totals.count > 1) {
        text_append_grouped(&call->note, count);
        text_format(&call->note, " objects of %zu types, ", totals.count);
        text_append_size(&call->note, bytes);
        text_append(&call->note, " in all.");
        if (heap->map.filler_note && filter.liveness != ONLY_LIVE && !heap->is_traced)
            text_format(&call->note, " %s", heap->map.filler_note);
    }
    note_trace(call, heap);
    return warn_of_unknown_type(call, &filter);
}

const struct command command_histogram = {
    .name = "histogram",
    .options = {FILTER_OPTIONS,
                {"by", "KIND", "sum by namespace or package, module, or loader", OPERAND_WORD}},
    .summary = "Objects counted by type, the most bytes first",
    .help =
        "bytes is what the objects occupy, padding included. Free space is not an object. The "
        "anonymous objects that hold static fields count as one type, (statics). live is null "
        "unless --live or --dead was given. type_count is the number of rows, or null if "
        "another option left some objects out; by it `diff` knows a whole histogram. With --by, "
        "the first column has that name, types counts those that have objects, and library says "
        "whether they are a library's or the program's own, or is null if they are mixed. An array "
        "goes by its element and an instantiation by its definition. A module is an assembly, a "
        "Java module, or a jar or folder of classes. Loaders also have their address.",
    .example = "histogram --type 'System.*' | head 10",
    .table =
        {
            COLUMNS(HISTOGRAM_COLUMNS),
            .top = 25,
            .if_empty = "No object matches.",
        },
    .pause = PAUSE_AT_REST,
    .concludes = true,
    .also_reads = READS_HEAP_DUMP,
    .run = run_histogram,
};

#define OBJECTS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(type, CELL_TEXT, COLUMN_LAST | COLUMN_NAMES_TYPE)                                       \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(generation, CELL_TEXT, 0)                                                               \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)
DEFINE_ROW(objects_row, OBJECTS_COLUMNS);

static struct error *emit_object(void *context, const struct heap_object *object,
                                 const struct heap_region *region)
{
    struct call *call = context;
    const char *name;
    TRY(heap_type_name(call->program->heap, object->type, &name));
    return emit(call, objects_row, .address = cell_address(object->address),
                .type = cell_text(name), .size = cell_size(object->size),
                .generation = cell_text(region_generation(region)),
                .type_id = cell_address(object->type->id));
}

static struct error *run_objects(struct call *call)
{
    struct heap *heap;
    struct object_filter filter;
    TRY(program_heap(call->program, &heap));
    TRY(call_read_filter(call, &filter));
    if (call_option(call, "short")) {
        call->table.column_count = 1;
        call->table.style = STYLE_BARE;
    }
    TRY(heap_each_object(heap, &filter, emit_object, call, &call->partial));
    if (!call_option(call, "short"))
        note_trace(call, heap);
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
            COLUMNS(OBJECTS_COLUMNS),
            .lists_objects = true,
            .if_empty = "No object matches.",
        },
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_objects,
};

#define VERIFY_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    SECRET(problem, CELL_TEXT, 0)                                                                  \
    PUBLIC(previous, CELL_ADDRESS, COLUMN_OPTIONAL)                                                \
    PUBLIC(bytes_skipped, CELL_SIZE, COLUMN_OPTIONAL)
DEFINE_ROW(verify_row, VERIFY_COLUMNS);

static struct error *emit_problem(void *context, const struct heap_problem *problem)
{
    return emit(context, verify_row, .address = cell_address(problem->address),
                .problem = cell_text(problem->problem),
                .previous = cell_if(problem->previous, cell_address(problem->previous)),
                .bytes_skipped =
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
    if (totals.omitted > 0)
        text_format(&call->note,
                    " %" PRIu64 " of those lead to objects that the dumper has left out.",
                    totals.omitted);
    note_trace(call, heap);
    return NULL;
}

const struct command command_verify = {
    .name = "verify",
    .summary = "Check that every region parses and every reference lands on an object",
    .help = "A sound heap gives no rows. Where an object cannot be parsed, previous is the last "
            "good one before it, whose length may be what is wrong.",
    .example = "set problems = (verify | count); assert $problems == 0",
    .table = {COLUMNS(VERIFY_COLUMNS)},
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_verify,
};
