// This file reads the collector's table of variables, its heaps, and whether it is at work on them.

#include "runtimes/dotnet/gc/derive.h"
#include "runtimes/dotnet/gc/variables.h"

struct error *gc_broken(const char *what)
{
    return error_create(ERROR_CORRUPT,
                        "the collector's %s; the dump is damaged, or of a runtime that "
                        "coredig does not know",
                        what);
}

// This follows one of GcDacVars's pointers to the variable itself.
static struct error *read_variable(struct dotnet_gc *gc, enum gc_row row, size_t size,
                                   uint64_t *value)
{
    uint64_t address;
    TRY(layout_read_word(&gc->layout, row, gc->variables, &address));
    return target_read_unsigned(gc->target, address, size, value);
}

struct error *gc_read_offset(struct dotnet_gc *gc, enum gc_row array, enum gc_row index,
                             int64_t *offset)
{
    uint64_t address;
    uint64_t position;
    uint64_t bits;
    TRY(layout_read_word(&gc->layout, array, gc->variables, &address));
    TRY(layout_get(&gc->layout, index, &position));
    TRY(target_read_unsigned(gc->target, address + position * sizeof(int32_t), sizeof(int32_t),
                             &bits));
    *offset = (int32_t)bits;
    return NULL;
}

struct error *dotnet_gc_init(struct dotnet_gc *gc, struct program *program, uint64_t variables,
                             const struct layout_sources *sources)
{
    *gc = (struct dotnet_gc){
        .program = program, .target = program_target(program), .variables = variables};
    struct layout *layout = &gc->layout;
    TRY(layout_init(layout, gc_layout_sections, sources));
    layout_set(layout, GC_VARS, variables, SOURCE_RUNTIME);

    uint64_t interface;
    uint64_t generations;
    uint64_t table;
    TRY(layout_read(layout, GC_VARS_MAJOR_VERSION, variables, sizeof(uint8_t), &interface));
    TRY(layout_read_word(layout, GC_VARS_GENERATION_COUNT, variables, &generations));
    TRY(layout_read_word(layout, GC_VARS_GENERATION_SIZE, variables, &gc->generation_size));
    TRY(layout_read_word(layout, GC_VARS_GENERATION_TABLE, variables, &table));
    if (interface < GC_OLDEST_INTERFACE || interface > GC_NEWEST_INTERFACE)
        return gc_broken("interface is neither version 1 nor 2");
    if (generations != GC_GENERATIONS || gc->generation_size < GC_SMALLEST_GENERATION ||
        gc->generation_size > GC_LARGEST_GENERATION)
        return gc_broken("table of generations has the wrong shape");

    // A program built for the server collector holds both; only the one in use fills in the table.
    gc->is_server = table == 0;
    layout->sources.scope = gc->is_server ? "SVR" : "WKS";

    int64_t allocation_start;
    TRY(gc_read_offset(gc, GC_VARS_GENERATION_OFFSETS, GC_GENERATION_OFFSETS_ALLOCATION_START,
                       &allocation_start));
    gc->has_segments = allocation_start != -1;

    uint64_t variable;
    TRY(layout_read_word(layout, GC_VARS_INVALID_COUNT, variables, &variable));
    struct module *home = modules_at(program_modules(gc->program), variable);
    if (!home)
        return gc_broken("variables are in no module");
    layout->sources.module = home;
    layout->derive = gc_derive_row;
    layout->derive_context = gc;
    return NULL;
}

const char *gc_name(const struct dotnet_gc *gc)
{
    if (!gc->layout.sources.scope)
        return NULL;
    if (gc->has_segments)
        return gc->is_server ? "server with segments" : "workstation with segments";
    return gc->is_server ? "server" : "workstation";
}

void dotnet_gc_deinit(struct dotnet_gc *gc)
{
    layout_deinit(&gc->layout);
}

struct error *gc_locate_member(struct dotnet_gc *gc, const struct gc_heap *heap,
                               enum gc_row pointer, enum gc_row index, uint64_t *address)
{
    if (!gc->is_server)
        return layout_read_word(&gc->layout, pointer, gc->variables, address);
    int64_t offset;
    TRY(gc_read_offset(gc, GC_VARS_HEAP_OFFSETS, index, &offset));
    *address = heap->address + (uint64_t)offset;
    return NULL;
}

static struct error *list_server_heaps(struct dotnet_gc *gc, uint64_t count, gc_heaps *heaps)
{
    uint64_t array;
    TRY(read_variable(gc, GC_VARS_HEAPS, sizeof(uint64_t), &array));
    if (count == 0 || count > GC_HEAP_COUNT_LIMIT)
        return gc_broken("number of heaps is absurd");

    int64_t allocated;
    int64_t ephemeral;
    int64_t table;
    TRY(gc_read_offset(gc, GC_VARS_HEAP_OFFSETS, GC_HEAP_OFFSETS_ALLOC_ALLOCATED, &allocated));
    TRY(gc_read_offset(gc, GC_VARS_HEAP_OFFSETS, GC_HEAP_OFFSETS_EPHEMERAL_SEGMENT, &ephemeral));
    TRY(gc_read_offset(gc, GC_VARS_HEAP_OFFSETS, GC_HEAP_OFFSETS_GENERATION_TABLE, &table));
    for (uint64_t i = 0; i < count; i++) {
        struct gc_heap heap;
        TRY(target_read_word(gc->target, array + i * sizeof(uint64_t), &heap.address));
        TRY(target_read_word(gc->target, heap.address + (uint64_t)allocated,
                             &heap.alloc_allocated));
        TRY(target_read_word(gc->target, heap.address + (uint64_t)ephemeral,
                             &heap.ephemeral_segment));
        heap.generation_table = heap.address + (uint64_t)table;
        TRY(vector_push(heaps, heap));
    }
    return NULL;
}

struct error *gc_list_heaps(struct dotnet_gc *gc, gc_heaps *heaps)
{
    uint64_t count = 1;
    if (gc->is_server)
        TRY(read_variable(gc, GC_VARS_HEAP_COUNT, sizeof(int32_t), &count));
    return gc_list_heaps_up_to(gc, count, heaps);
}

struct error *gc_list_heaps_up_to(struct dotnet_gc *gc, uint64_t count, gc_heaps *heaps)
{
    if (gc->is_server)
        return list_server_heaps(gc, count, heaps);
    struct gc_heap heap = {0};
    TRY(layout_read_word(&gc->layout, GC_VARS_GENERATION_TABLE, gc->variables,
                         &heap.generation_table));
    TRY(read_variable(gc, GC_VARS_EPHEMERAL_SEGMENT, sizeof(uint64_t), &heap.ephemeral_segment));
    TRY(read_variable(gc, GC_VARS_ALLOC_ALLOCATED, sizeof(uint64_t), &heap.alloc_allocated));
    return vector_push(heaps, heap);
}

const char *gc_generation_name(uint64_t number)
{
    static const char *const names[GC_GENERATIONS] = {"gen0", "gen1", "gen2", "loh", "poh"};
    return number < GC_GENERATIONS ? names[number] : NULL;
}

static struct error *read_flag(struct dotnet_gc *gc, enum gc_row row, bool *flag, bool *is_unknown)
{
    uint64_t bits = 0;
    struct error *error = layout_read(&gc->layout, row, 0, sizeof(int32_t), &bits);
    *flag = bits != 0;
    *is_unknown |= error != NULL;
    return error_keep_fatal(error);
}

// This state is published, but it spans a background collection less exactly than the flag does.
static struct error *read_background_state(struct dotnet_gc *gc, bool lacks_flag,
                                           struct gc_activity *activity)
{
    uint64_t sweeping;
    uint64_t state;
    uint64_t idle;
    TRY(layout_get(&gc->layout, GC_BACKGROUND_IDLE, &idle));
    TRY(read_variable(gc, GC_VARS_BACKGROUND_STATE, sizeof(int32_t), &state));
    TRY(layout_get(&gc->layout, GC_BACKGROUND_SWEEPING, &sweeping));
    activity->background |= lacks_flag && state != idle;
    activity->sweeping = state == sweeping;
    return NULL;
}

struct error *gc_read_activity(struct dotnet_gc *gc, struct gc_activity *activity)
{
    uint64_t invalid;
    bool lacks_background = false;
    TRY(read_variable(gc, GC_VARS_INVALID_COUNT, sizeof(int32_t), &invalid));
    *activity = (struct gc_activity){.moving = invalid != 0};
    TRY(read_flag(gc, GC_STARTED, &activity->blocking, &activity->is_uncertain));
    TRY(read_flag(gc, GC_SUSPENDING, &activity->suspending, &activity->is_uncertain));
    TRY(read_flag(gc, GC_BACKGROUND_RUNNING, &activity->background, &lacks_background));
    return lacks_background || activity->background
               ? read_background_state(gc, lacks_background, activity)
               : NULL;
}

struct error *gc_is_collecting(void *instance, bool *collecting)
{
    struct gc_activity activity;
    TRY(gc_read_activity(instance, &activity));
    *collecting =
        activity.moving || activity.blocking || activity.background || activity.suspending;
    return NULL;
}
