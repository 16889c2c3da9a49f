// These commands show the collector's last collection, its generations, its regions and its
// settings.

#include "core/heap/analysis/free_space.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/stepping.h"

#define GC_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                     \
    PUBLIC(index, CELL_UNSIGNED, 0)                                                                \
    PUBLIC(generation, CELL_TEXT, COLUMN_OPTIONAL)                                                 \
    PUBLIC(reason, CELL_TEXT, COLUMN_OPTIONAL)                                                     \
    PUBLIC(explanation, CELL_TEXT, COLUMN_OPTIONAL)                                                \
    PUBLIC(in_progress, CELL_BOOL, 0)
DEFINE_ROW(gc_row, GC_COLUMNS);

static struct error *run_gc(struct call *call)
{
    const char *step = call_word(call, 0);
    if (step && !string_equal_ignoring_case(step, "next") &&
        !string_equal_ignoring_case(step, "finish"))
        return call_misused(call, "`%s` is neither next nor finish", step);
    if (step)
        TRY(run_to_collection(call, string_equal_ignoring_case(step, "finish")));
    struct collection collection = {0};
    TRY(program_call(call->program, "a collection", collector.collection, &collection));
    struct gc_row row = {.index = collection.index,
                         .generation = collection.generation,
                         .reason = collection.reason,
                         .explanation = collection.explanation,
                         .in_progress = collection.in_progress};
    for (size_t i = 0; i < collection.detail_count; i++) {
        const struct named_cell *detail = &collection.details[i];
        TRY(call_add_column(call, (struct column){detail->name, detail->cell.kind,
                                                  COLUMN_PUBLIC | COLUMN_OPTIONAL}));
        row.added[i] = detail->cell;
    }
    return emit_row(call, row.cells);
}

const struct command command_gc = {
    .name = "gc",
    .operands = "[next|finish]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .summary = "The collection in progress, or else the last one, and why it ran",
    .help = "In a live process, `gc next` first runs to the start of the next collection, and `gc "
            "finish` to the end of this one. The collector's own settings for it follow as further "
            "columns, such as background, compacting, pause_mode and memory_load (a percentage).",
    .example = "gc | select index generation reason",
    .table =
        {
            COLUMNS(GC_COLUMNS),
            .style = STYLE_RECORD,
        },
    .run = run_gc,
};

// The bounds of regions are in flux during a collection.
static struct error *heap_for_bounds(struct call *call, struct heap **heap)
{
    TRY(program_heap(call->program, heap));
    if ((*heap)->map.state != HEAP_AT_REST && !is_partial(&call->partial))
        partial_add(&call->partial, 0, 0, "%s", (*heap)->map.why);
    return NULL;
}

#define GENERATIONS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                            \
    PUBLIC(generation, CELL_TEXT, 0)                                                               \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(free, CELL_SIZE, COLUMN_OPTIONAL)                                                       \
    PUBLIC(committed, CELL_SIZE, 0)                                                                \
    PUBLIC(regions, CELL_COUNT, 0)                                                                 \
    PUBLIC(collections, CELL_COUNT, COLUMN_OPTIONAL)                                               \
    PUBLIC(budget, CELL_SIZE, COLUMN_OPTIONAL)                                                     \
    PUBLIC(budget_left, CELL_SIZE, COLUMN_OPTIONAL)                                                \
    PUBLIC(min_budget, CELL_SIZE, COLUMN_OPTIONAL)                                                 \
    PUBLIC(max_budget, CELL_SIZE, COLUMN_OPTIONAL)
DEFINE_ROW(generations_row, GENERATIONS_COLUMNS);

static struct error *emit_generation(void *context, const struct generation *generation)
{
    struct call *call = context;
    struct heap *heap;
    // A collector's own figures may be as of its last collection, so its regions come first.
    if (generation->size.kind != CELL_UNKNOWN && error_consume(program_heap(call->program, &heap)))
        return emit(call, generations_row, .generation = cell_text(generation->name),
                    .size = generation->size, .free = generation->free,
                    .committed = generation->committed, .collections = generation->collections);
    TRY(heap_for_bounds(call, &heap));
    uint64_t size = 0;
    uint64_t committed = 0;
    uint64_t regions = 0;
    vector_each (region, &heap->map.regions) {
        if (!string_equal(region->generation, generation->name))
            continue;
        size += region->end - region->start;
        committed += region->committed;
        regions++;
    }
    return emit(call, generations_row, .generation = cell_text(generation->name),
                .size = cell_size(size), .free = generation->free,
                .committed = cell_size(committed), .regions = cell_count(regions),
                .collections = generation->collections, .budget = generation->budget,
                .budget_left = generation->budget_left, .min_budget = generation->min_budget,
                .max_budget = generation->max_budget);
}

static struct error *run_generations(struct call *call)
{
    return program_call(call->program, "generations", collector.generations, emit_generation, call);
}

const struct command command_generations = {
    .name = "generations",
    .summary = "Each generation's size, free space and budgets",
    .help =
        "size includes free space. budget is how much may be allocated into the generation between "
        "collections, as the collector last set it; the generation is due when budget_left falls "
        "below zero. min_budget and max_budget are the static limits on budget; max_budget is null "
        "where there is none. Under the server collector, all are sums over its heaps.",
    .example = "generations | sum committed",
    .table = {COLUMNS(GENERATIONS_COLUMNS)},
    .pause = PAUSE_PREFER_REST,
    .run = run_generations,
};

// The bounds of regions are worth showing even where their contents cannot be read.
static struct error *survey_regions(struct heap *heap, struct free_space *space, bool *has_free,
                                    bool *has_pins)
{
    struct partial omissions = {0};
    if (heap->map.state != HEAP_AT_REST || heap->map.filler_note)
        return NULL;
    TRY(heap_find_holes(heap, &(struct object_filter){0}, space, &omissions));
    if (is_partial(&omissions))
        return NULL;
    *has_free = true;
    TRY(heap_find_pins(heap, space, &omissions));
    *has_pins = heap->map.tells_pins && !is_partial(&omissions);
    return NULL;
}

#define REGIONS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(end, CELL_ADDRESS, 0)                                                                   \
    PUBLIC(generation, CELL_TEXT, 0)                                                               \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(committed, CELL_SIZE, 0)                                                                \
    PUBLIC(reserved, CELL_SIZE, 0)                                                                 \
    PUBLIC(heap, CELL_UNSIGNED, 0)                                                                 \
    PUBLIC(free, CELL_SIZE, COLUMN_OPTIONAL)                                                       \
    PUBLIC(pins, CELL_COUNT, COLUMN_OPTIONAL)                                                      \
    PUBLIC(kind, CELL_TEXT, COLUMN_OPTIONAL)
DEFINE_ROW(regions_row, REGIONS_COLUMNS);

static struct error *run_regions(struct call *call)
{
    struct heap *heap;
    CLEANUP(free_space_deinit) struct free_space space = {0};
    bool has_free = false;
    bool has_pins = false;
    TRY(heap_for_bounds(call, &heap));
    if (!call_option(call, "bounds"))
        TRY(error_keep_fatal(survey_regions(heap, &space, &has_free, &has_pins)));
    vector_each (region, &heap->map.regions)
        TRY(emit(call, regions_row, .address = cell_address(region->start),
                 .end = cell_address(region->end), .generation = cell_text(region->generation),
                 .size = cell_size(region->end - region->start),
                 .committed = cell_size(region->committed), .reserved = cell_size(region->reserved),
                 .heap = cell_unsigned(region->heap),
                 .free = cell_if(has_free, cell_size(region_free_bytes(&space, region))),
                 .pins = cell_if(has_pins, cell_count(region_count_pins(&space, region))),
                 .kind = cell_text(region->kind)));
    return NULL;
}

const struct command command_regions = {
    .name = "regions",
    .options = {{"bounds", NULL, "leave free and pins null, and so walk no objects", OPERAND_NONE}},
    .summary = "The heap's regions, in address order",
    .help =
        "free is the part of size that `holes` lists, and pins counts the objects that handles and "
        "locals pin. They take a walk of the heap, and are null where that cannot tell them. "
        "kind is humongous where G1 has given one or more regions of the old generation to a "
        "single object.",
    .example = "regions | group heap",
    .table = {COLUMNS(REGIONS_COLUMNS)},
    .pause = PAUSE_PREFER_REST,
    .run = run_regions,
};

#define SETTINGS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                               \
    PUBLIC(name, CELL_TEXT, 0)                                                                     \
    SECRET(value, CELL_TEXT, 0)                                                                    \
    SECRET(number, CELL_INTEGER, COLUMN_HIDDEN)                                                    \
    PUBLIC(origin, CELL_TEXT, COLUMN_OPTIONAL)
DEFINE_ROW(settings_row, SETTINGS_COLUMNS);

static struct error *emit_setting(void *context, const struct named_cell *setting)
{
    struct call *call = context;
    const char *pattern = call_word(call, 0);
    if (pattern && !glob_match(pattern, setting->name))
        return NULL;
    AUTO_TEXT struct text value = {0};
    text_append_cell(&value, setting->cell);
    struct cell number =
        setting->cell.kind == CELL_BOOL ? cell_unsigned(setting->cell.bits) : setting->cell;
    return emit(call, settings_row, .name = cell_text(setting->name),
                .value = cell_text(value.data), .number = cell_if(!cell_has_text(number), number),
                .origin = cell_text(setting->origin));
}

static struct error *run_settings(struct call *call)
{
    return program_call(call->program, "settings", setup.settings, emit_setting, call);
}

const struct command command_settings = {
    .name = "settings",
    .operands = "[GLOB]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .summary = "The collector's configuration, or the JVM's flags, as they are in effect",
    .example = "settings *Limit*",
    .table = {COLUMNS(SETTINGS_COLUMNS)},
    .also_reads = READS_RECORDING,
    .run = run_settings,
};
