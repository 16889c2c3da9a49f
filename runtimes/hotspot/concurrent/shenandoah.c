#include "runtimes/hotspot/concurrent/shenandoah.h"

#include "runtimes/hotspot/concurrent/rows.h"

enum {
    MOST_REGIONS = 1 << 24,
    LARGEST_REGION_SHIFT = 32,
    LARGEST_HEAP_RECORD = 1 << 16,
    FORWARDED = 3, // A mark word has both of these bits if the rest is an address.
    AFFILIATION_OLD = 2,
};

// Empty regions and those that await recycling have none of these roles.
enum role {
    ROLE_NONE,
    ROLE_REGULAR,
    ROLE_EMPTIED,
    ROLE_LARGE_START,
    ROLE_LARGE_REST,
};

static const struct {
    size_t row;
    enum role role;
} states[] = {
    {JVM_SHENANDOAH_REGULAR, ROLE_REGULAR},
    {JVM_SHENANDOAH_PINNED, ROLE_REGULAR},
    {JVM_SHENANDOAH_CSET, ROLE_EMPTIED},
    {JVM_SHENANDOAH_PINNED_CSET, ROLE_EMPTIED},
    {JVM_SHENANDOAH_HUMONGOUS_START, ROLE_LARGE_START},
    {JVM_SHENANDOAH_PINNED_HUMONGOUS_START, ROLE_LARGE_START},
    {JVM_SHENANDOAH_HUMONGOUS_CONT, ROLE_LARGE_REST},
};

struct shenandoah {
    struct concurrent_collector collector;
    uint64_t regions; // An array has the address of each one's record.
    uint64_t count;
    uint64_t base;
    uint64_t shift;

    // The resolver runs on several threads, so it cannot ask the layout for these.
    uint64_t state_offset;
    uint64_t state_values[ARRAY_SIZE(states)];

    VECTOR(bool) is_emptied; // This is the copy of the records, by region.
};

static struct error *read_region(const struct shenandoah *heap, uint64_t index, uint64_t *record,
                                 enum role *role)
{
    struct target *target = heap->collector.jvm->target;
    uint64_t state;
    *role = ROLE_NONE;
    TRY(target_read_word(target, heap->regions + index * sizeof(*record), record));
    TRY(target_read_unsigned(target, *record + heap->state_offset, sizeof(uint32_t), &state));
    for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
        if (state == heap->state_values[i])
            *role = states[i].role;
    }
    return NULL;
}

static bool is_emptied(const struct shenandoah *heap, uint64_t index)
{
    uint64_t record;
    enum role role;
    return heap->collector.has_copy
               ? heap->is_emptied.items[index]
               : !error_consume(read_region(heap, index, &record, &role)) && role == ROLE_EMPTIED;
}

static uint64_t resolve(const struct reference_resolver *resolver, uint64_t address)
{
    const struct shenandoah *heap = (const struct shenandoah *)resolver;
    uint64_t index = (address - heap->base) >> heap->shift;
    uint64_t mark;
    if (index >= heap->count || !is_emptied(heap, index) ||
        error_consume(target_read_word(heap->collector.jvm->target, address, &mark)))
        return address;
    return (mark & FORWARDED) == FORWARDED && mark > FORWARDED ? mark - FORWARDED : address;
}

static struct error *open_shenandoah(struct concurrent_collector *collector)
{
    struct shenandoah *heap = (struct shenandoah *)collector;
    struct layout *layout = &collector->jvm->layout;
    uint64_t first;
    collector->resolver.resolve = resolve;
    TRY(layout_read_word(layout, JVM_SHENANDOAH_REGIONS, collector->heap, &heap->regions));
    TRY(layout_read_word(layout, JVM_SHENANDOAH_REGION_COUNT, collector->heap, &heap->count));
    TRY(layout_read_word(layout, JVM_SHENANDOAH_REGION_SHIFT, 0, &heap->shift));
    if (heap->count > MOST_REGIONS || heap->shift > LARGEST_REGION_SHIFT)
        return concurrent_unknown_way(collector->jvm, "regions");
    TRY(layout_get(layout, JVM_SHENANDOAH_STATE, &heap->state_offset));
    for (size_t i = 0; i < ARRAY_SIZE(states); i++)
        TRY(layout_get(layout, states[i].row, &heap->state_values[i]));
    TRY(target_read_word(collector->jvm->target, heap->regions, &first));
    return layout_read_word(layout, JVM_SHENANDOAH_BOTTOM, first, &heap->base);
}

static struct error *read_generation(const struct shenandoah *heap, uint64_t index,
                                     const char **generation)
{
    struct hotspot *jvm = heap->collector.jvm;
    uint64_t word = AFFILIATION_OLD;
    if (jvm->has_young_cycles) {
        TRY(jvm_find_member(jvm, heap->collector.heap, JVM_SHENANDOAH_REGIONS,
                            JVM_SHENANDOAH_AFFILIATIONS, &word));
        TRY(target_read_word(jvm->target, word, &word));
        TRY(target_read_unsigned(jvm->target, word + index, 1, &word));
    }
    *generation = word == AFFILIATION_OLD ? OLD : YOUNG;
    return word <= AFFILIATION_OLD ? NULL : concurrent_unknown_way(jvm, "generations");
}

// An object that is larger than a region goes on in the next ones, which count as one with its
// first. Those of a dead one are given up one by one.
static struct error *add_region(const struct shenandoah *heap, uint64_t index, struct heap_map *map)
{
    static const char *const kinds[ROLE_LARGE_REST + 1] = {
        [ROLE_EMPTIED] = "being emptied", [ROLE_LARGE_START] = "humongous"};
    struct hotspot *jvm = heap->collector.jvm;
    uint64_t record;
    enum role role;
    TRY(read_region(heap, index, &record, &role));
    if (role == ROLE_NONE)
        return NULL;
    uint64_t size = UINT64_C(1) << heap->shift;
    struct heap_region region = {.start = heap->base + index * size,
                                 .committed = size,
                                 .reserved = size,
                                 .kind = kinds[role]};
    TRY(layout_read_word(&jvm->layout, JVM_SHENANDOAH_TOP, record, &region.end));
    if (region.end - region.start > size)
        return concurrent_unknown_way(jvm, "regions");
    TRY(read_generation(heap, index, &region.generation));
    if (role != ROLE_LARGE_REST || map->regions.count == 0 ||
        vector_last(&map->regions)->end != region.start)
        return vector_push(&map->regions, region);
    struct heap_region *last = vector_last(&map->regions);
    last->end = region.end;
    last->committed = last->reserved = last->committed + size;
    return NULL;
}

// This looks at a stack for the operation that the JVM has paused for.
struct pause_search {
    struct program *program;
    bool is_found;
    bool is_full;
};

static struct error *examine_frame(void *context, const struct physical_frame *frame)
{
    struct pause_search *search = context;
    struct place place = {0};
    TRY(error_keep_fatal(
        program_place(search->program, frame->address - frame->is_return_address, &place)));
    if (!place.name)
        return NULL;
    search->is_full |= strstr(place.name, "ShenandoahFullGC") != NULL;
    search->is_found |= string_starts_with(place.name, "VM_Operation::evaluate");
    return search->is_found ? error_stop() : NULL;
}

// A full collection slides objects over each other. Any other pause does only what the collector
// also does beside the program, but may turn into a full one, which only its stack shows.
static struct error *pause_may_slide(struct hotspot *jvm, bool *may_slide)
{
    struct pause_search search = {.program = jvm->program};
    vector_each (thread, target_threads(jvm->target)) {
        struct partial unwinding = {0};
        search.is_full = false;
        TRY(error_keep_fatal(error_ignore(
            stack_unwind(jvm->program, thread, examine_frame, &search, &unwinding), ERROR_STOP)));
        if (search.is_found)
            break;
    }
    *may_slide = !search.is_found || search.is_full;
    return NULL;
}

static struct error *map_shenandoah(struct concurrent_collector *collector, bool is_in_pause,
                                    struct heap_map *map)
{
    const struct shenandoah *heap = (struct shenandoah *)collector;
    bool may_slide = false;
    if (is_in_pause)
        TRY(pause_may_slide(collector->jvm, &may_slide));
    if (may_slide) {
        map->state = HEAP_UNWALKABLE;
        map->why = "the process was caught in what may be a full collection of Shenandoah's, which "
                   "slides objects over each other";
    }
    for (uint64_t i = 0; i < heap->count; i++)
        TRY(add_region(heap, i, map));
    return NULL;
}

static struct error *copy_records(struct concurrent_collector *collector)
{
    struct shenandoah *heap = (struct shenandoah *)collector;
    for (uint64_t i = 0; i < heap->count; i++) {
        uint64_t record;
        enum role role;
        TRY(read_region(heap, i, &record, &role));
        TRY(vector_push(&heap->is_emptied, role == ROLE_EMPTIED));
    }
    return NULL;
}

static void forget(struct concurrent_collector *collector)
{
    vector_deinit(&((struct shenandoah *)collector)->is_emptied);
}

// The heap's record has each of its two bitmaps as a start and a count of words. They have two bits
// for each place where an object could start, and are rounded up to pages.
static struct error *claim_bitmaps(const struct shenandoah *heap, claim_visitor *visit,
                                   void *context)
{
    struct hotspot *jvm = heap->collector.jvm;
    AUTO_WINDOW struct window record = {0};
    uint64_t size;
    uint64_t least = (heap->count << heap->shift) / jvm->format.alignment * 2 / CHAR_BIT;
    TRY(layout_get(&jvm->layout, JVM_SHENANDOAH_HEAP_SIZE, &size));
    TRY(target_span(jvm->target, heap->collector.heap, min_u64(size, LARGEST_HEAP_RECORD),
                    &record));
    for (size_t at = 0; at + 2 * sizeof(uint64_t) <= record.bytes.size; at += sizeof(uint64_t)) {
        uint64_t start = load_u64(record.bytes.data + at);
        size = load_u64(record.bytes.data + at + sizeof(start)) * sizeof(uint64_t);
        if (start % target_page_size(jvm->target) == 0 && target_find_mapping(jvm->target, start) &&
            size >= least && size <= align_up(least, 2 * MIB))
            TRY(visit(context, &(struct memory_claim){
                                   {start, start + size}, OWNER_COLLECTOR, "mark bitmap"}));
    }
    return NULL;
}

// The regions' records follow each other, in a mapping of their own.
static struct error *claim_memory(struct concurrent_collector *collector, claim_visitor *visit,
                                  void *context)
{
    const struct shenandoah *heap = (struct shenandoah *)collector;
    struct address_range records;
    enum role role;
    TRY(read_region(heap, 0, &records.start, &role));
    TRY(read_region(heap, heap->count - 1, &records.end, &role));
    records.end = align_up(records.end + 1, target_page_size(collector->jvm->target));
    TRY(visit(context, &(struct memory_claim){records, OWNER_COLLECTOR, "region table"}));
    return claim_bitmaps(heap, visit, context);
}

const struct concurrent_methods shenandoah_methods = {
    .size = sizeof(struct shenandoah),
    .open = open_shenandoah,
    .map = map_shenandoah,
    .copy_records = copy_records,
    .forget = forget,
    .claim_memory = claim_memory,
};
