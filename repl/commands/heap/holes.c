// The command `holes` lists the free blocks between objects.

#include "core/heap/analysis/free_space.h"
#include "repl/commands/commands.h"
#include "repl/commands/heap/heap.h"

#define TOTALS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PUBLIC(generation, CELL_TEXT, 0)                                                               \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(largest, CELL_SIZE, 0)                                                                  \
    PUBLIC(before_pins, CELL_SIZE, COLUMN_OPTIONAL)
DEFINE_ROW(totals_row, TOTALS_COLUMNS);

static const struct table totals_table = {COLUMNS(TOTALS_COLUMNS)};

struct hole_total {
    const char *generation;
    uint64_t count;
    uint64_t size;
    uint64_t largest;
    uint64_t before_pins;
};

static uint64_t hole_size(const struct hole *hole)
{
    return hole->end - hole->start;
}

static int compare_sizes(const void *left, const void *right)
{
    int by_size = compare_u64(hole_size(right), hole_size(left));
    return by_size ? by_size : vector_compare_keys(left, right);
}

static void keep_wanted(struct free_space *space, const struct object_filter *filter)
{
    size_t kept = 0;
    vector_each (hole, &space->holes) {
        if (filter_takes_size(filter, hole_size(hole)))
            space->holes.items[kept++] = *hole;
    }
    space->holes.count = kept;
    vector_sort(&space->holes, compare_sizes);
}

static void add_hole(struct hole_total *total, const struct hole *hole, bool is_pinned)
{
    total->count++;
    total->size += hole_size(hole);
    total->largest = max_u64(total->largest, hole_size(hole));
    total->before_pins += is_pinned ? hole_size(hole) : 0;
}

static struct error *emit_totals(struct call *call, const struct heap *heap,
                                 const struct free_space *space)
{
    AUTO_VECTOR VECTOR(struct hole_total) totals = {0};
    vector_each (hole, &space->holes) {
        size_t at = 0;
        while (at < totals.count &&
               !string_equal(totals.items[at].generation, hole->region->generation))
            at++;
        if (at == totals.count)
            TRY(vector_push(&totals, (struct hole_total){.generation = hole->region->generation}));
        add_hole(&totals.items[at], hole, hole_is_pinned(heap, space, hole));
    }
    call->table.columns = totals_table.columns;
    call->table.column_count = totals_table.column_count;
    vector_each (total, &totals)
        TRY(emit(call, totals_row, .generation = cell_text(total->generation),
                 .count = cell_count(total->count), .size = cell_size(total->size),
                 .largest = cell_size(total->largest),
                 .before_pins = cell_if(heap->map.tells_pins, cell_size(total->before_pins))));
    return NULL;
}

#define HOLES_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(generation, CELL_TEXT, 0)                                                               \
    PUBLIC(next_type, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_LAST | COLUMN_NAMES_TYPE)                \
    PUBLIC(pinned, CELL_BOOL, COLUMN_OPTIONAL)                                                     \
    PUBLIC(next, CELL_ADDRESS, COLUMN_OPTIONAL)
DEFINE_ROW(holes_row, HOLES_COLUMNS);

static struct error *emit_holes(struct call *call, struct heap *heap,
                                const struct free_space *space)
{
    if (call_option(call, "short")) {
        call->table.column_count = 1;
        call->table.style = STYLE_BARE;
        call->table.top = 0;
    }
    vector_each (hole, &space->holes) {
        struct heap_object next;
        const char *type = NULL;
        TRY(hole_find_next(heap, hole, &next));
        if (next.type)
            TRY(heap_type_name(heap, next.type, &type));
        TRY(emit(call, holes_row, .address = cell_address(hole->start),
                 .size = cell_size(hole_size(hole)),
                 .generation = cell_text(hole->region->generation), .next_type = cell_text(type),
                 .pinned =
                     cell_if(heap->map.tells_pins, cell_bool(hole_is_pinned(heap, space, hole))),
                 .next = cell_if(type, cell_address(hole->end))));
    }
    return NULL;
}

static void write_note(struct call *call, const struct heap *heap, const struct free_space *space)
{
    struct hole_total all = {0};
    vector_each (hole, &space->holes)
        add_hole(&all, hole, hole_is_pinned(heap, space, hole));
    if (all.count < 2 || call_option(call, "short"))
        return;
    text_append_grouped(&call->note, all.count);
    text_append(&call->note, " free blocks, ");
    text_append_size(&call->note, all.size);
    text_append(&call->note, " in all");
    if (heap->map.tells_pins) {
        text_append(&call->note, ", ");
        text_append_size(&call->note, all.before_pins);
        text_append(&call->note, " of it just before pinned objects");
    }
    text_append(&call->note, ".");
}

static struct error *run_holes(struct call *call)
{
    struct heap *heap;
    struct object_filter filter;
    CLEANUP(free_space_deinit) struct free_space space = {0};
    if (call_option(call, "totals") && call_option(call, "short"))
        return call_misused(call, "give --totals or --short, not both");
    TRY(program_heap(call->program, &heap));
    TRY(call_read_filter(call, &filter));
    if (heap->map.filler_note && heap->map.source != OBJECTS_TRACED)
        return error_create(ERROR_UNSUPPORTED,
                            "this runtime fills its holes with ordinary objects, which cannot be "
                            "told from garbage; `histogram --dead` counts both");
    TRY(heap_find_holes(heap, &filter, &space, &call->partial));
    TRY(heap_find_pins(heap, &space, &call->partial));
    keep_wanted(&space, &filter);
    write_note(call, heap, &space);
    return call_option(call, "totals") ? emit_totals(call, heap, &space)
                                       : emit_holes(call, heap, &space);
}

const struct command command_holes = {
    .name = "holes",
    .options =
        {
            {"generation", "NAME", "only this generation", OPERAND_WORD},
            {"min-size", "BYTES", "only blocks at least this large", OPERAND_WORD},
            {"max-size", "BYTES", "only blocks at most this large", OPERAND_WORD},
            {"totals", NULL, "a row for each generation", OPERAND_NONE},
            {"short", NULL, "addresses only", OPERAND_NONE},
        },
    .summary = "The free blocks between objects, the largest first",
    .help = "Adjacent blocks count as one. next is the object that follows at once, if any. pinned "
            "says whether a handle, a local or the pinned heap keeps that from moving, so that the "
            "hole cannot be closed; `path` on next then shows why. It is null on a JVM. With "
            "--totals, before_pins is the size of such holes.",
    .example = "holes | head 10",
    .table =
        {
            COLUMNS(HOLES_COLUMNS),
            .top = 25,
            .if_empty = "There is no such free block between objects.",
        },
    .pause = PAUSE_AT_REST,
    .run = run_holes,
};
