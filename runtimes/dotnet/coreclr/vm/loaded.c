#include "runtimes/dotnet/coreclr/vm/loaded.h"

enum {
    MOST_ASSEMBLIES = 1 << 20,
    MOST_ROWS = 1 << 24,
    MOST_BLOCKS = 64,
    LONGEST_CHAIN = 1 << 16, // The runtime keeps two entries a bucket, on average.
};

// This is one block of a map from rows of metadata to what was loaded for them.
struct lookup_map {
    uint64_t next;
    uint64_t entries;
    uint32_t count;
    uint64_t flag_mask; // Only the first block's mask is valid.
};

static struct error *read_map(struct coreclr *clr, uint64_t module, size_t row,
                              struct lookup_map *map)
{
    uint64_t offset;
    TRY(layout_get(&clr->layout, row, &offset));
    return target_read(clr->target, module + offset, sizeof(*map), map);
}

struct error *assembly_find_allocator(struct coreclr *clr, uint64_t module, uint64_t *allocator)
{
    uint64_t assembly;
    if (clr->version >= 7)
        return layout_read_word(&clr->layout, CLR_MODULE_ALLOCATOR, module, allocator);
    TRY(layout_read_word(&clr->layout, CLR_MODULE_ASSEMBLY, module, &assembly));
    return layout_read_word(&clr->layout, CLR_ASSEMBLY_ALLOCATOR, assembly, allocator);
}

struct error *assembly_look_up(struct coreclr *clr, uint64_t module, size_t map, uint32_t row,
                               uint64_t *address)
{
    struct lookup_map block;
    TRY(read_map(clr, module, map, &block));
    uint64_t flags = block.flag_mask;
    *address = 0;
    for (unsigned passed = 0; row >= block.count; passed++) {
        if (!block.next || passed == MOST_BLOCKS)
            return NULL;
        row -= block.count;
        TRY(target_read(clr->target, block.next, sizeof(block), &block));
    }
    TRY(target_read_word(clr->target, block.entries + row * sizeof(*address), address));
    *address &= ~flags;
    return NULL;
}

struct error *assembly_count_rows(struct coreclr *clr, uint64_t module, size_t map, uint32_t *rows)
{
    struct lookup_map first;
    TRY(read_map(clr, module, map, &first));
    *rows = first.count - 1; // Metadata has no row 0.
    return NULL;
}

static struct error *damaged_list(void)
{
    return error_create(ERROR_CORRUPT, "one of the runtime's lists of assemblies or types is "
                                       "damaged; take another dump");
}

// An entry leads to an Assembly, before .NET 11 by way of another record, and that to its Module.
// Any of them may be null while it loads.
static struct error *visit_entry(struct coreclr *clr, uint64_t entry, module_address_visitor *visit,
                                 void *context)
{
    uint64_t address;
    TRY(target_read_word(clr->target, entry, &address));
    if (address && clr_is_before_11(clr))
        TRY(layout_read_word(&clr->layout, CLR_ENTRY_ASSEMBLY, address, &address));
    if (address)
        TRY(layout_read_word(&clr->layout, CLR_ASSEMBLY_MODULE, address, &address));
    return address ? visit(clr, address, context) : NULL;
}

// The list is a count, and then a chain of blocks.
struct error *assemblies_each(struct coreclr *clr, module_address_visitor *visit, void *context)
{
    struct {
        uint64_t next;
        uint32_t capacity;
    } block;
    uint64_t domain;
    uint64_t list;
    uint64_t first_block;
    uint64_t entries;
    uint64_t left;
    TRY(clr_read_global(clr, CLR_DOMAIN, &domain));
    TRY(layout_get(&clr->layout, CLR_DOMAIN_ASSEMBLIES, &list));
    TRY(layout_get(&clr->layout, CLR_LIST_FIRST_BLOCK, &first_block));
    TRY(layout_get(&clr->layout, CLR_LIST_BLOCK_ENTRIES, &entries));
    TRY(layout_read(&clr->layout, CLR_LIST_COUNT, domain + list, sizeof(uint32_t), &left));
    for (uint64_t address = domain + list + first_block; left > 0; address = block.next) {
        TRY(target_read(clr->target, address, sizeof(block), &block));
        if (left > MOST_ASSEMBLIES || block.capacity == 0)
            return damaged_list();
        for (uint32_t i = 0; i < block.capacity && left > 0; i++, left--)
            TRY(visit_entry(clr, address + entries + i * sizeof(uint64_t), visit, context));
    }
    return NULL;
}

struct type_listing {
    table_visitor *visit;
    void *context;
    uint64_t entries; // This count of visits bounds what damage could make endless.
};

static struct error *visit_handle(struct type_listing *listing, uint64_t handle)
{
    // Handles that are not aligned stand for pointers, variables and the like.
    bool is_table = handle && handle % sizeof(handle) == 0;
    return is_table ? listing->visit(listing->context, handle) : NULL;
}

static struct error *visit_definitions(struct coreclr *clr, uint64_t module,
                                       struct type_listing *listing)
{
    struct lookup_map block;
    AUTO_WINDOW struct window entries = {0};
    TRY(read_map(clr, module, CLR_MODULE_TYPES, &block));
    uint64_t flags = block.flag_mask;
    for (unsigned passed = 0; passed < MOST_BLOCKS && block.count < MOST_ROWS; passed++) {
        if (block.count > 0)
            TRY(target_span(clr->target, block.entries, block.count * sizeof(uint64_t), &entries));
        for (size_t i = 0; i < block.count; i++)
            TRY(visit_handle(listing,
                             load_u64(entries.bytes.data + i * sizeof(uint64_t)) & ~flags));
        if (!block.next)
            return NULL;
        TRY(target_read(clr->target, block.next, sizeof(block), &block));
    }
    return damaged_list();
}

// The buckets follow their count and a link, and from .NET 8 on a mark of the end. .NET 6 has the
// count in the table.
static struct error *find_buckets(struct coreclr *clr, uint64_t table, uint64_t *first,
                                  uint64_t *count)
{
    TRY(layout_read_word(&clr->layout, CLR_HASH_BUCKETS, table, first));
    if (clr->version < 7)
        return layout_read(&clr->layout, CLR_HASH_BUCKET_COUNT, table, sizeof(uint32_t), count);
    TRY(target_read_word(clr->target, *first, count));
    *first += (clr_is_before_8(clr) ? 2 : 3) * sizeof(uint64_t);
    return NULL;
}

// A Module keeps its instantiations in a hash table whose chains end in 0 or an odd number.
static struct error *visit_instantiations(struct coreclr *clr, uint64_t module,
                                          struct type_listing *listing)
{
    uint64_t count;
    struct {
        uint64_t handle;
        uint64_t next;
    } entry;
    uint64_t buckets;
    TRY(layout_read_word(&clr->layout, CLR_MODULE_INSTANTIATIONS, module, &buckets));
    if (!buckets)
        return NULL;
    TRY(find_buckets(clr, buckets, &buckets, &count));
    if (count > MOST_ROWS)
        return damaged_list();
    for (uint64_t i = 0; i < count; i++) {
        TRY(target_read_word(clr->target, buckets + i * sizeof(entry.next), &entry.next));
        for (unsigned length = 0; entry.next && entry.next % 2 == 0; length++) {
            if (length == LONGEST_CHAIN || listing->entries++ >= MOST_ROWS)
                return damaged_list();
            TRY(target_read(clr->target, entry.next, sizeof(entry), &entry));
            TRY(visit_handle(listing, entry.handle));
        }
        if (listing->entries++ >= MOST_ROWS)
            return damaged_list();
    }
    return NULL;
}

static struct error *visit_types_of_module(struct coreclr *clr, uint64_t module, void *context)
{
    TRY(program_check_interrupt(clr->program));
    TRY(visit_definitions(clr, module, context));
    return visit_instantiations(clr, module, context);
}

struct error *assemblies_each_type(struct coreclr *clr, table_visitor *visit, void *context)
{
    return assemblies_each(clr, visit_types_of_module, &(struct type_listing){visit, context, 0});
}

struct error *assembly_each_type(struct coreclr *clr, uint64_t module, table_visitor *visit,
                                 void *context)
{
    return visit_types_of_module(clr, module, &(struct type_listing){visit, context, 0});
}
