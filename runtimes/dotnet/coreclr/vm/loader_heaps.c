#include "runtimes/dotnet/coreclr/vm/loader_heaps.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/coreclr/vm/loaded.h"

#define PART "loader heaps"

typedef struct error *pages_visitor(void *context, struct address_range pages, bool is_code);

// A block is reserved whole, and made accessible as it fills.
static struct error *visit_committed(const struct target *target, struct address_range block,
                                     pages_visitor *visit, void *context)
{
    const struct mapping *all = target_mappings(target)->items;
    size_t count = target_mappings(target)->count;
    size_t below = vector_count_keys_up_to(all, count, sizeof(*all), block.start);
    for (size_t i = below ? below - 1 : 0; i < count && all[i].start < block.end; i++) {
        struct address_range pages = {max_u64(all[i].start, block.start),
                                      min_u64(all[i].end, block.end)};
        if (pages.start < pages.end && (all[i].permissions & MAY_READ))
            TRY(visit(context, pages, all[i].permissions & MAY_EXECUTE));
    }
    return NULL;
}

static struct error *visit_heap(struct coreclr *clr, uint64_t heap, pages_visitor *visit,
                                void *context)
{
    struct {
        uint64_t next;
        uint64_t start;
        uint64_t size;
    } block;
    struct list_guard guard = {.items = "blocks of a loader heap"};
    TRY(layout_read_word(&clr->layout, CLR_HEAP_FIRST_BLOCK, heap, &block.next));
    while (block.next) {
        TRY(list_guard_step(&guard, block.next));
        TRY(program_check_interrupt(clr->program));
        TRY(target_read(clr->target, block.next, sizeof(block), &block));
        if ((block.start | block.size) % SMALLEST_PAGE || block.size > UINT32_MAX)
            return error_create(ERROR_CORRUPT, "a loader heap is damaged; take another dump");
        TRY(visit_committed(clr->target,
                            (struct address_range){block.start, block.start + block.size}, visit,
                            context));
    }
    return NULL;
}

// A collectible allocator uses one heap for the first three purposes.
static struct error *visit_allocator(struct coreclr *clr, uint64_t allocator, pages_visitor *visit,
                                     void *context)
{
    static const size_t rows[] = {CLR_ALLOCATOR_COLD_HEAP,    CLR_ALLOCATOR_HOT_HEAP,
                                  CLR_ALLOCATOR_STATICS_HEAP, CLR_ALLOCATOR_STUB_HEAP,
                                  CLR_ALLOCATOR_FIXUP_HEAP,   CLR_ALLOCATOR_PRECODE_HEAP};
    uint64_t previous = 0;
    array_each (row, rows) {
        uint64_t heap;
        TRY(layout_read_word(&clr->layout, *row, allocator, &heap));
        if (heap && heap != previous)
            TRY(visit_heap(clr, heap, visit, context));
        previous = heap;
    }
    return NULL;
}

static struct error *add_pages(void *context, struct address_range pages, bool is_code)
{
    (void)is_code;
    *(uint64_t *)context += pages.end - pages.start;
    return NULL;
}

struct error *loader_heaps_measure(struct coreclr *clr, uint64_t allocator, uint64_t *bytes)
{
    *bytes = 0;
    return visit_allocator(clr, allocator, add_pages, bytes);
}

struct claimant {
    claim_visitor *visit;
    void *context;
    struct map *allocators; // These have been claimed.
};

static struct error *claim_pages(void *context, struct address_range pages, bool is_code)
{
    const struct claimant *claimant = context;
    struct memory_claim claim = {pages, OWNER_TYPES, PART};
    return is_code ? NULL : claimant->visit(claimant->context, &claim);
}

static struct error *claim_module(struct coreclr *clr, uint64_t module, void *context)
{
    struct claimant *claimant = context;
    uint64_t allocator;
    TRY(assembly_find_allocator(clr, module, &allocator));
    if (map_get(claimant->allocators, allocator))
        return NULL;
    TRY(map_put(claimant->allocators, allocator, claimant));
    return visit_allocator(clr, allocator, claim_pages, claimant);
}

// These heaps, some smaller ones and the code share one file of shared memory. Where a dump names
// that file, all of it that is not executable is claimed too.
struct error *loader_heaps_claim(struct coreclr *clr, claim_visitor *visit, void *context)
{
    AUTO_MAP struct map allocators = {0};
    struct claimant claimant = {visit, context, &allocators};
    vector_each (mapping, target_mappings(clr->target)) {
        if (mapping->path && string_starts_with(mapping->path, "/memfd:doublemapper"))
            TRY(claim_pages(&claimant, (struct address_range){mapping->start, mapping->end},
                            mapping->permissions & MAY_EXECUTE));
    }
    return assemblies_each(clr, claim_module, &claimant);
}
