#include "runtimes/hotspot/concurrent/zgc.h"

#include "runtimes/hotspot/concurrent/z_references.h"
#include "runtimes/hotspot/concurrent/z_stacks.h"

enum {
    LARGEST_HEAP_RECORD = 1 << 20,
    LEAST_OFFSET_BITS = 30,
    MOST_OFFSET_BITS = 45,

    // With one generation, the views begin at 1, 2 and 4 times the largest size. A reference to the
    // last one is never stale, so objects are shown there.
    REMAPPED_VIEW = 4,

    PAGE_TYPES = 3,
};

// The kernel's core leaves out a mapping that was never written to, as a table of forwardings is
// not until objects first move. A core that was cut off there would lack all later mappings too.
static bool was_never_written(const struct target *target, uint64_t address)
{
    const struct mapping *mapping = target_find_mapping(target, address);
    if (!mapping || mapping->held || mapping->path || target_is_live(target))
        return false;
    while (++mapping <= vector_last(target_mappings(target))) {
        if (mapping->held && !mapping->path)
            return true;
    }
    return false;
}

static struct error *read_table(struct zgc *z, uint64_t address, struct z_table *table)
{
    struct hotspot *jvm = z->collector.jvm;
    TRY(target_read_word(jvm->target, address, &table->length));
    TRY(layout_read_word(&jvm->layout, z_row(z, JVM_Z_TABLE_ITEMS), address, &table->items));
    table->length = min_u64(table->length, (z->offset_mask + 1) >> Z_GRANULE_SHIFT);
    return table->length && table->items ? NULL : concurrent_unknown_way(jvm, "tables");
}

// A generation begins with its number, the addresses of the heap's allocator and its table of
// pages, and its table of forwardings.
static struct error *search_generations(struct zgc *z, uint64_t heap, uint64_t pages)
{
    struct hotspot *jvm = z->collector.jvm;
    struct {
        uint64_t number;
        uint64_t allocator;
        uint64_t pages;
    } head;
    uint64_t size;
    uint64_t allocator;
    AUTO_WINDOW struct window record = {0};
    TRY(layout_get(&jvm->layout, JVM_Z_HEAP_SIZE, &size));
    TRY(layout_get(&jvm->layout, JVM_Z_ALLOCATOR, &allocator));
    TRY(target_span(jvm->target, heap, min_u64(size, LARGEST_HEAP_RECORD), &record));
    for (size_t offset = 0; offset + sizeof(head) < record.bytes.size; offset += sizeof(uint64_t)) {
        memcpy(&head, record.bytes.data + offset, sizeof(head));
        uint8_t number = (uint8_t)head.number;
        if (head.allocator != heap + allocator || head.pages != pages || number >= Z_GENERATIONS ||
            z->generations[number].table.items)
            continue;
        TRY(read_table(z, heap + offset + sizeof(head), &z->generations[number].table));
        layout_set(&jvm->layout, number == Z_YOUNG ? JVM_Z_YOUNG_TABLE : JVM_Z_OLD_TABLE,
                   offset + sizeof(head), SOURCE_SEARCH);
    }
    return z->generations[Z_YOUNG].table.items && z->generations[Z_OLD].table.items
               ? NULL
               : concurrent_unknown_way(jvm, "generations");
}

static struct error *find_tables(struct zgc *z)
{
    struct layout *layout = &z->collector.jvm->layout;
    uint64_t heap;
    uint64_t offset;
    TRY(layout_get(layout, z_row(z, JVM_Z_HEAP), &heap));
    heap += z->collector.heap;
    TRY(layout_get(layout, z_row(z, JVM_Z_PAGE_TABLE), &offset));
    TRY(read_table(z, heap + offset, &z->pages));
    if (z->has_generations)
        return search_generations(z, heap, heap + offset);
    TRY(layout_get(layout, JVM_X_FORWARDING_TABLE, &offset));
    return read_table(z, heap + offset, &z->generations[Z_YOUNG].table);
}

static struct error *open_zgc(struct concurrent_collector *collector)
{
    struct zgc *z = (struct zgc *)collector;
    struct hotspot *jvm = collector->jvm;
    struct layout *layout = &jvm->layout;
    uint64_t globals;
    uint64_t address;
    z->has_generations = jvm->has_young_cycles;
    z->inverted_bits = jvm->processor->z_inverted_bits;
    z->colours_overlap = jvm->processor->z_colours_overlap;
    collector->resolver =
        (struct reference_resolver){z_resolve, z->has_generations ? z_resolve_local : NULL};
    TRY(layout_read_word(layout, z_row(z, JVM_Z_GLOBALS), 0, &globals));
    TRY(layout_read_word(layout, z_row(z, JVM_Z_OFFSET_MASK), globals, &address));
    TRY(target_read_word(jvm->target, address, &z->offset_mask));
    if (__builtin_popcountll(z->offset_mask + 1) != 1 || z->offset_mask >> MOST_OFFSET_BITS ||
        !(z->offset_mask >> LEAST_OFFSET_BITS))
        return concurrent_unknown_way(jvm, "masks");
    z->base = (z->offset_mask + 1) * (z->has_generations ? 1 : REMAPPED_VIEW);
    TRY(layout_read_word(layout, z->has_generations ? JVM_Z_LOAD_GOOD_MASK : JVM_X_WEAK_BAD_MASK,
                         globals, &z->mask_address));
    TRY(layout_get(layout, z_row(z, JVM_Z_FORWARDING_RANGE), &z->forwarding_offsets.start));
    TRY(layout_get(layout, z_row(z, JVM_Z_FORWARDING_SHIFT), &z->forwarding_offsets.shift));
    TRY(layout_get(layout, z_row(z, JVM_Z_FORWARDING_LENGTH), &z->forwarding_offsets.length));
    TRY(layout_get(layout, z_row(z, JVM_Z_FORWARDING_SIZE), &z->forwarding_offsets.entries));
    TRY(find_tables(z));
    array_each (generation, z->generations) {
        if (was_never_written(jvm->target, generation->table.items))
            generation->table.length = 0;
    }
    return NULL;
}

// A forwarding has users until its page has been emptied, and fewer than none while the objects are
// moved within the page. The page's top then says only how far that has come.
static struct error *note_relocation(struct zgc *z, unsigned generation, struct heap_region *region)
{
    struct hotspot *jvm = z->collector.jvm;
    const struct z_table *table = &z->generations[generation].table;
    uint64_t granule = (region->start - z->base) >> Z_GRANULE_SHIFT;
    uint64_t record = 0;
    uint64_t users;
    if (granule < table->length)
        TRY(target_read_word(jvm->target, table->items + granule * sizeof(record), &record));
    if (!record)
        return NULL;
    TRY(layout_read(&jvm->layout, z_row(z, JVM_Z_FORWARDING_USERS), record, sizeof(int32_t),
                    &users));
    if (users)
        region->kind = "being emptied";
    if ((int32_t)users < 0)
        region->end = region->start + region->committed;
    return NULL;
}

// A range is an offset, and then an end or, from JDK 25 on, a size.
static struct error *add_page(struct zgc *z, uint64_t page, struct heap_map *map)
{
    static const char *const kinds[PAGE_TYPES] = {NULL, "medium", "large"};
    struct hotspot *jvm = z->collector.jvm;
    struct layout *layout = &jvm->layout;
    uint64_t type;
    uint64_t generation = Z_OLD;
    uint64_t top;
    uint64_t offset;
    struct address_range range;
    TRY(layout_read(layout, z_row(z, JVM_Z_PAGE_TYPE), page, 1, &type));
    TRY(layout_read_word(layout, z_row(z, JVM_Z_PAGE_TOP), page, &top));
    TRY(layout_get(layout, z_row(z, JVM_Z_PAGE_RANGE), &offset));
    TRY(target_read(jvm->target, page + offset, sizeof(range), &range));
    if (error_consume(layout_get(layout, z_row(z, JVM_Z_RANGE_END), &offset)))
        range.end += range.start;
    if (z->has_generations)
        TRY(layout_read(layout, JVM_Z_PAGE_GENERATION, page, 1, &generation));
    if (type >= PAGE_TYPES || generation >= Z_GENERATIONS || top < range.start || top > range.end ||
        range.end > z->offset_mask + 1)
        return concurrent_unknown_way(jvm, "pages");
    // A page that is being entered in the table may share its granules with one that is leaving.
    if (map->regions.count > 0 && vector_last(&map->regions)->start == z->base + range.start)
        return NULL;
    struct heap_region region = {.start = z->base + range.start,
                                 .end = z->base + top,
                                 .committed = range.end - range.start,
                                 .reserved = range.end - range.start,
                                 .generation = generation == Z_YOUNG ? YOUNG : OLD,
                                 .kind = kinds[type]};
    for (unsigned each = 0; each < Z_GENERATIONS; each++)
        TRY(note_relocation(z, each, &region));
    return vector_push(&map->regions, region);
}

// A pause changes the meaning of all references with one store, so it is a moment like any other.
static struct error *map_zgc(struct concurrent_collector *collector, bool is_in_pause,
                             struct heap_map *map)
{
    (void)is_in_pause;
    struct zgc *z = (struct zgc *)collector;
    AUTO_WINDOW struct window table = {0};
    uint64_t count = z_granules(z);
    if (count == 0)
        return error_create(ERROR_REFUSED, "the dump was taken without ZGC's heap; %s",
                            target_full_dump_remedy(collector->jvm->target));
    TRY(target_span(collector->jvm->target, z->pages.items, count * sizeof(uint64_t), &table));
    for (uint64_t i = 0, previous = 0; i < count; i++) {
        uint64_t page = load_u64(table.bytes.data + i * sizeof(page));
        if (page && page != previous)
            TRY(add_page(z, page, map));
        previous = page;
    }
    vector_each (gap, &map->gaps) {
        uint64_t start = z->base + (gap->start & z->offset_mask);
        *gap = (struct address_range){start, start + (gap->end - gap->start)};
    }
    return NULL;
}

static struct error *copy_records(struct concurrent_collector *collector)
{
    TRY(z_stacks_load((struct zgc *)collector));
    return z_references_copy(collector);
}

static void forget(struct concurrent_collector *collector)
{
    z_references_forget((struct zgc *)collector);
    z_stacks_forget((struct zgc *)collector);
}

static struct error *claim_table(const struct z_table *table, const char *part,
                                 claim_visitor *visit, void *context)
{
    struct address_range range = {table->items, table->items + table->length * sizeof(uint64_t)};
    return visit(context, &(struct memory_claim){range, OWNER_COLLECTOR, part});
}

// With one generation, the stacks for marking are one mapping, which grows and is seldom given
// back.
static struct error *claim_mark_stacks(const struct zgc *z, claim_visitor *visit, void *context)
{
    static const size_t rows[] = {JVM_X_MARK_STACKS, JVM_Z_MARK_STACKS};
    struct hotspot *jvm = z->collector.jvm;
    array_each (row, rows) {
        uint64_t start = 0;
        TRY(error_keep_fatal(layout_read_word(&jvm->layout, *row, 0, &start)));
        const struct mapping *mapping = target_find_mapping(jvm->target, start);
        if (mapping)
            TRY(visit(context, &(struct memory_claim){
                                   {start, mapping->end}, OWNER_COLLECTOR, "mark stacks"}));
    }
    return NULL;
}

static struct error *claim_memory(struct concurrent_collector *collector, claim_visitor *visit,
                                  void *context)
{
    struct zgc *z = (struct zgc *)collector;
    struct address_range reserved = {z->base, z->base + (z_granules(z) << Z_GRANULE_SHIFT)};
    TRY(visit(context, &(struct memory_claim){reserved, OWNER_HEAP, NULL}));
    TRY(claim_table(&z->pages, "page table", visit, context));
    TRY(claim_mark_stacks(z, visit, context));
    TRY(concurrent_copy_records(collector->jvm));
    array_each (generation, z->generations) {
        TRY(claim_table(&generation->table, "forwarding tables", visit, context));
        vector_each (forwarding, &generation->forwardings) {
            struct z_table entries = {forwarding->length, forwarding->entries.address};
            TRY(claim_table(&entries, "forwarding tables", visit, context));
        }
    }
    return NULL;
}

const struct concurrent_methods zgc_methods = {
    .size = sizeof(struct zgc),
    .open = open_zgc,
    .map = map_zgc,
    .copy_records = copy_records,
    .forget = forget,
    .claim_memory = claim_memory,
};
