#include "runtimes/dotnet/regions/plan.h"

enum {
    WORD = sizeof(uint64_t),
    MARK = 1,
    DISTANCE_FLAGS = 3,

    // These say how far before a plug its two words lie.
    GAP_BEFORE = 32,
    DISTANCE_BEFORE = 24,

    // An object of this size has the gap's word in the place of its length.
    LARGEST_OVERWRITTEN = GAP_BEFORE + GC_LENGTH_OFFSET,
};

struct plug {
    uint64_t start;
    uint64_t gap;
    uint64_t distance;
};

struct plan_reader {
    struct dotnet_gc *gc;
    const planned_spans *spans;
    struct heap_map *map;
    struct arena arena;
    struct map types;
    struct window window;

    // These are of the span in hand. `starts` has a bit for each address at which an object begins.
    const struct planned_span *span;
    uint8_t *starts;
    VECTOR(struct plug) plugs;

    VECTOR(struct address_range) destinations; // The plugs are to go there.
    bool has_marks;
    bool moves;
    bool disagrees;
};

static void plan_reader_deinit(struct plan_reader *reader)
{
    map_deinit(&reader->types);
    arena_deinit(&reader->arena);
    window_deinit(&reader->window);
    free(reader->starts);
    vector_deinit(&reader->plugs);
    vector_deinit(&reader->destinations);
}

// Memory that is missing gives 0, which is neither a type nor a gap.
static uint64_t word_at(struct plan_reader *reader, uint64_t address)
{
    const uint8_t *bytes = window_at(&reader->window, address, WORD);
    if (LIKELY(bytes))
        return load_u64(bytes);
    struct target *target = reader->gc->target;
    uint64_t word;
    if (error_consume(target_read_word(target, address, &word)))
        return 0;
    error_consume(target_window(target, address, MIB, &reader->window));
    return word;
}

// The type is NULL if the word at the address is none.
static struct error *find_type(struct plan_reader *reader, uint64_t address,
                               const struct heap_type **result)
{
    struct program *program = reader->gc->program;
    uint64_t id = word_at(reader, address) & ~(uint64_t)GC_TYPE_POINTER_FLAGS;
    *result = map_get(&reader->types, id);
    if (*result || !target_find_mapping(reader->gc->target, id))
        return NULL;
    struct heap_type type = {.id = id};
    struct error *error =
        program_runtime(program)->describe_type(program_instance(program), &reader->arena, &type);
    if (error || type.base_size == 0)
        return error_keep_fatal(error);
    struct heap_type *kept = ALLOCATED(arena_copy(&reader->arena, &type, 1, sizeof(type)));
    *result = kept;
    return map_put(&reader->types, id, kept);
}

static bool could_be_gap(const struct plan_reader *reader, uint64_t plug, uint64_t gap)
{
    return gap >= GC_MIN_OBJECT_SIZE && gap % GC_ALIGNMENT == 0 &&
           gap <= plug - reader->span->start;
}

// A gap begins where an object does, unless it is the one that is made up beside a pinned plug.
static bool has_gap_before(struct plan_reader *reader, uint64_t plug)
{
    uint64_t gap = word_at(reader, plug - GAP_BEFORE);
    if (!could_be_gap(reader, plug, gap))
        return false;
    uint64_t bit = (plug - gap - reader->span->start) / GC_ALIGNMENT;
    return gap == GC_MIN_OBJECT_SIZE || reader->starts[bit / CHAR_BIT] >> bit % CHAR_BIT & 1;
}

static uint64_t read_distance(struct plan_reader *reader, uint64_t plug)
{
    return word_at(reader, plug - DISTANCE_BEFORE) & ~(uint64_t)DISTANCE_FLAGS;
}

// The result is NULL if the plan puts no object at the address.
static const struct planned_span *find_destination(const struct plan_reader *reader,
                                                   uint64_t address)
{
    const struct planned_span *span = vector_floor(reader->spans, address);
    return span && address < span->planned_end && address % GC_ALIGNMENT == 0 ? span : NULL;
}

// The words of an earlier collection's plan may be left among dead objects, within this one's gap.
static struct error *add_plug(struct plan_reader *reader, uint64_t start, uint64_t gap)
{
    while (reader->plugs.count > 0 && vector_last(&reader->plugs)->start >= start - gap)
        reader->plugs.count--;
    return vector_push(&reader->plugs, (struct plug){start, gap, read_distance(reader, start)});
}

static struct error *add_destinations(struct plan_reader *reader)
{
    vector_each (plug, &reader->plugs) {
        bool is_last = plug == vector_last(&reader->plugs);
        uint64_t end = is_last ? reader->span->end : plug[1].start - plug[1].gap;
        struct address_range to = {plug->start + plug->distance, end + plug->distance};
        const struct planned_span *span = find_destination(reader, to.start);
        reader->moves |= plug->distance != 0;
        reader->disagrees |= !span || to.end > span->planned_end;
        TRY(vector_push(&reader->destinations, to));
    }
    return NULL;
}

// The size is 0 unless a plug follows so closely that its words lie over the object's header.
static struct error *measure_overwritten(struct plan_reader *reader, uint64_t address,
                                         const struct heap_type *type, uint64_t *size)
{
    for (*size = type ? LARGEST_OVERWRITTEN : GC_MIN_OBJECT_SIZE; *size <= LARGEST_OVERWRITTEN;
         *size += GC_ALIGNMENT) {
        const struct heap_type *next = NULL;
        if (address + *size < reader->span->end && has_gap_before(reader, address + *size))
            TRY(find_type(reader, address + *size, &next));
        if (next)
            return NULL;
    }
    *size = 0;
    return NULL;
}

// An object whose type or length has been overwritten is made a gap of the map. The size is 0 if
// there is no object.
static struct error *measure(struct plan_reader *reader, uint64_t address, uint64_t *size)
{
    const struct heap_type *type;
    *size = 0;
    TRY(find_type(reader, address, &type));
    if (!type || type->element_size > 0)
        TRY(measure_overwritten(reader, address, type, size));
    if (*size)
        return vector_push(&reader->map->gaps, (struct address_range){address, address + *size});
    if (type) {
        uint64_t length = (uint32_t)word_at(reader, address + GC_LENGTH_OFFSET);
        *size = align_up(type->base_size + length * type->element_size, GC_ALIGNMENT);
    }
    return NULL;
}

// The collector also sets the mark of a plug's first object, if the plug is to be padded.
static bool is_marked(struct plan_reader *reader, uint64_t address)
{
    return word_at(reader, address) & MARK && address > reader->span->start &&
           !could_be_gap(reader, address, word_at(reader, address - GAP_BEFORE));
}

// Where nothing has been planned yet, the walk finds nothing that is overwritten.
static struct error *read_span(struct plan_reader *reader)
{
    const struct planned_span *span = reader->span;
    uint64_t address = span->start;
    free(TAKE(reader->starts));
    reader->starts = ALLOCATED(calloc((span->end - address) / GC_ALIGNMENT / CHAR_BIT + 1, 1));
    reader->plugs.count = 0;
    TRY(add_plug(reader, address, 0));
    for (uint64_t size; address < span->end; address += size) {
        // An object's own fields may look like a gap, but seldom like a distance too.
        if (has_gap_before(reader, address) &&
            find_destination(reader, address + read_distance(reader, address)))
            TRY(add_plug(reader, address, word_at(reader, address - GAP_BEFORE)));
        uint64_t bit = (address - span->start) / GC_ALIGNMENT;
        reader->starts[bit / CHAR_BIT] |= (uint8_t)(1U << bit % CHAR_BIT);
        TRY(measure(reader, address, &size));
        if (size == 0)
            break;
        reader->has_marks |= is_marked(reader, address);
    }
    reader->disagrees |= address != span->end;
    return add_destinations(reader);
}

// Copies hide the gaps that they fill, so plugs then seem too long for the room that they are
// given.
static bool destinations_overlap(struct plan_reader *reader)
{
    vector_sort_by_key(&reader->destinations);
    for (size_t i = 1; i < reader->destinations.count; i++) {
        if (reader->destinations.items[i].start < reader->destinations.items[i - 1].end)
            return true;
    }
    return false;
}

struct error *plan_read(struct dotnet_gc *gc, const planned_spans *spans, struct heap_map *map,
                        enum plan_progress *progress)
{
    CLEANUP(plan_reader_deinit) struct plan_reader reader = {.gc = gc, .spans = spans, .map = map};
    vector_each (span, spans) {
        reader.span = span;
        if (span->start < span->end)
            TRY(read_span(&reader));
    }
    if (reader.has_marks)
        *progress = PLAN_UNDER_WAY;
    else if (reader.disagrees || destinations_overlap(&reader))
        *progress = PLAN_CARRIED_OUT;
    else
        *progress = reader.moves ? PLAN_MADE : PLAN_STAYS;
    return NULL;
}
