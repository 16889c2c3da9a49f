#include "core/memory/glibc_malloc.h"

#include <stdio.h>

#include "core/api/machine_code.h"

// A heap is aligned to its greatest size. That is 64 MiB, or under glibc.malloc.hugetlb four huge
// pages, which have 2 MiB or 1 GiB.
static const uint64_t heap_alignments[] = {64 * MIB, 8 * MIB, 4096 * MIB};

enum {
    BINS = 127,
    FAST_BINS = 10,
    MOST_ARENAS = 1 << 14,
    MOST_HEAPS = 1 << 20,
    SMALLEST_CHUNK = 32,
    CHUNK_FLAGS = 7,
    CHUNK_IS_MAPPED = 2,

    // Since glibc 2.43, a mapped chunk has this flag in its previous_size.
    MAPPING_HAS_HUGE_PAGES = 1,

    ARENA_IS_SCATTERED = 2,
    LINK_MASK_SHIFT = 12,
};

struct links {
    uint64_t forward;
    uint64_t back;
};

struct chunk {
    uint64_t previous_size;
    uint64_t size;
    struct links links; // Only a free chunk has links.
};

// malloc_state is in two parts, between which releases have had different members.
struct arena_start {
    int32_t lock;
    int32_t flags;
};

struct arena_end {
    uint64_t top;
    uint64_t last_remainder;
    struct links bins[BINS]; // The last bin is never used.
    uint32_t bin_map[4];
    uint64_t next;
    uint64_t next_free;
    uint64_t attached_threads;
    uint64_t size;
    uint64_t greatest_size;
};

// This header begins each piece of any arena but the first.
struct heap_header {
    uint64_t arena;
    uint64_t previous;
    uint64_t size;
};

struct survey {
    struct program *program;
    struct ledger *ledger;
    uint64_t first;      // This is the main arena's address, or 0 until it is found.
    uint64_t end_offset; // This is the offset of struct arena_end in an arena.
};

static uint64_t size_of(const struct chunk *chunk)
{
    return chunk->size & ~(uint64_t)CHUNK_FLAGS;
}

// A bin is linked as if it were a chunk.
static uint64_t as_chunk(uint64_t links)
{
    return links - offsetof(struct chunk, links);
}

static struct error *read_arena(const struct survey *survey, uint64_t address,
                                struct arena_end *arena)
{
    return target_read(survey->program->target, address + survey->end_offset, sizeof(*arena),
                       arena);
}

static bool is_ring_of_arenas(const struct survey *survey, uint64_t first)
{
    uint64_t address = first;
    for (unsigned count = 0; count < MOST_ARENAS; count++) {
        struct arena_end arena;
        if (error_consume(read_arena(survey, address, &arena)) || arena.size > arena.greatest_size)
            return false;
        address = arena.next;
        if (address == first)
            return true;
    }
    return false;
}

// An empty bin points at itself, and the last one is always empty.
static struct error *search_for_arena(void *context, const struct window *window)
{
    // The offsets are for an arena with fast bins and their flag (glibc 2.27 to 2.42), for one
    // without that flag, and for one without either.
    static const uint64_t end_offsets[] = {96, 88, 8};
    struct survey *survey = context;
    for (size_t at = 0; at + sizeof(uint64_t) <= window->bytes.size; at += sizeof(uint64_t)) {
        uint64_t address = window->address + at;
        if (load_u64(window->bytes.data + at) != as_chunk(address))
            continue;
        uint64_t end = address - offsetof(struct arena_end, bins[BINS - 1]);
        array_each (offset, end_offsets) {
            survey->end_offset = *offset;
            if (is_ring_of_arenas(survey, end - *offset)) {
                survey->first = end - *offset;
                return error_stop();
            }
        }
    }
    return NULL;
}

static struct error *find_main_arena(struct survey *survey)
{
    struct module *library = modules_c_library(survey->program->modules);
    return library ? error_keep_fatal(module_each_data_window(library, search_for_arena, survey))
                   : NULL;
}

struct free_search {
    const struct survey *survey;
    uint64_t bytes_left; // No list can hold more than its arena has.
    struct memory_amount amount;
};

static struct error *take_free_chunk(struct free_search *search, uint64_t address,
                                     struct chunk *chunk)
{
    struct program *program = search->survey->program;
    TRY(progress_check(program->options.progress));
    TRY(target_read(program->target, address, sizeof(*chunk), chunk));
    if (size_of(chunk) < SMALLEST_CHUNK || size_of(chunk) > search->bytes_left)
        return error_create(ERROR_CORRUPT,
                            "a list of free chunks is damaged, or was being changed");
    search->bytes_left -= size_of(chunk);
    ledger_measure(search->survey->ledger,
                   (struct address_range){address, address + size_of(chunk)}, &search->amount);
    return NULL;
}

// Since glibc 2.32 a link is masked with its own address. A link is taken as unmasked if it is 0,
// which ends the list, or if it leads to a chunk of the same size.
static struct error *take_fast_bin(struct free_search *search, uint64_t address)
{
    while (address) {
        struct chunk chunk;
        struct chunk next;
        TRY(take_free_chunk(search, address, &chunk));
        uint64_t stored = chunk.links.forward;
        uint64_t unmasked = stored ^ (address + offsetof(struct chunk, links)) >> LINK_MASK_SHIFT;
        bool is_plain = !stored || (!error_consume(target_read(search->survey->program->target,
                                                               stored, sizeof(next), &next)) &&
                                    size_of(&next) == size_of(&chunk));
        address = is_plain ? stored : unmasked;
    }
    return NULL;
}

static struct error *measure_free(struct free_search *search, uint64_t address,
                                  const struct arena_end *arena)
{
    const struct survey *survey = search->survey;
    uint64_t end = address + survey->end_offset;
    struct chunk chunk;
    TRY(take_free_chunk(search, arena->top, &chunk));
    for (size_t i = 0; i < BINS; i++) {
        uint64_t head = as_chunk(end + offsetof(struct arena_end, bins) + i * sizeof(struct links));
        for (uint64_t at = arena->bins[i].forward; at != head; at = chunk.links.forward)
            TRY(take_free_chunk(search, at, &chunk));
    }
    uint64_t fast[FAST_BINS] = {0};
    if (survey->end_offset > sizeof(fast))
        TRY(target_read(survey->program->target, end - sizeof(fast), sizeof(fast), fast));
    array_each (first, fast)
        TRY(take_fast_bin(search, *first));
    return NULL;
}

// The main arena ends with its top chunk, and is in one piece unless the program break could not be
// moved.
static struct error *claim_main_arena(const struct survey *survey, const struct arena_end *arena,
                                      struct memory_claim *claim)
{
    struct target *target = survey->program->target;
    struct arena_start start;
    struct chunk top;
    TRY(target_read(target, survey->first, sizeof(start), &start));
    TRY(target_read(target, arena->top, sizeof(top), &top));
    claim->range.end = arena->top + size_of(&top);
    claim->range.start = claim->range.end - arena->size;
    if (start.flags & ARENA_IS_SCATTERED)
        claim->range.start =
            max_u64(claim->range.start, target_joined_mappings(target, arena->top).start);
    return ledger_claim(survey->ledger, claim);
}

// The arena's top chunk lies in its newest heap. The result is 0 if no heap's header is where it
// could be.
static uint64_t find_heap_alignment(const struct survey *survey, uint64_t address, uint64_t top)
{
    array_each (alignment, heap_alignments) {
        struct heap_header header;
        uint64_t heap = align_down(top, *alignment);
        if (!error_consume(target_read(survey->program->target, heap, sizeof(header), &header)) &&
            header.arena == address && top - heap < header.size)
            return *alignment;
    }
    return 0;
}

static struct error *damaged_heaps(void)
{
    return error_create(ERROR_CORRUPT, "an arena's list of heaps is damaged");
}

static struct error *claim_heaps(const struct survey *survey, uint64_t address,
                                 const struct arena_end *arena, struct memory_claim *claim)
{
    uint64_t alignment = find_heap_alignment(survey, address, arena->top);
    if (!alignment)
        return damaged_heaps();
    uint64_t heap = align_down(arena->top, alignment);
    for (unsigned count = 0; heap; count++) {
        struct heap_header header;
        TRY(target_read(survey->program->target, heap, sizeof(header), &header));
        if (header.arena != address || header.size > alignment || count == MOST_HEAPS)
            return damaged_heaps();
        claim->range = (struct address_range){heap, heap + header.size};
        TRY(ledger_claim(survey->ledger, claim));
        heap = header.previous;
    }
    return NULL;
}

struct arena_total {
    struct account *used;
    struct account *free;
    struct memory_amount free_amount;
};

static struct error *survey_arena(const struct survey *survey, uint64_t address,
                                  const struct arena_end *arena, struct arena_total *total)
{
    struct memory_claim claim = {.owner = OWNER_MALLOC_USED, .part = total->used->part};
    uint64_t mapped = ranges_overlap(&survey->ledger->unclaimed[COMMITTED],
                                     (struct address_range){0, UINT64_MAX});
    struct free_search search = {.survey = survey, .bytes_left = min_u64(arena->size, mapped)};
    if (arena->size == 0)
        return NULL;
    TRY(address == survey->first ? claim_main_arena(survey, arena, &claim)
                                 : claim_heaps(survey, address, arena, &claim));
    struct error *error = measure_free(&search, address, arena);
    total->free_amount = search.amount;
    return error;
}

struct error *malloc_claim_arenas(struct program *program, struct ledger *ledger,
                                  struct partial *partial)
{
    struct survey survey = {.program = program, .ledger = ledger};
    AUTO_VECTOR VECTOR(struct arena_total) totals = {0};
    TRY(find_main_arena(&survey));
    for (uint64_t address = survey.first; address;) {
        // The ring has the newest first, so an address is the only name that lasts.
        char name[32] = "main arena";
        struct arena_end arena;
        struct arena_total total = {0};
        if (address != survey.first)
            snprintf(name, sizeof(name), "arena at %#llx", (unsigned long long)address);
        TRY(read_arena(&survey, address, &arena));
        TRY(ledger_account(ledger, OWNER_MALLOC_USED, name, &total.used));
        TRY(ledger_account(ledger, OWNER_MALLOC_FREE, name, &total.free));
        TRY(partial_go_on_without(partial, "of malloc's free memory",
                                  survey_arena(&survey, address, &arena, &total)));
        TRY(vector_push(&totals, total));
        address = arena.next == survey.first || totals.count == MOST_ARENAS ? 0 : arena.next;
    }
    TRY(ledger_settle(ledger));
    vector_each (total, &totals)
        account_transfer(total->used, total->free, total->free_amount);
    return NULL;
}

// The result is the block's size, or 0 unless a block with a mapping of its own begins at the
// address.
static uint64_t large_block_at(struct target *target, const struct mapping *mapping,
                               uint64_t address)
{
    struct chunk chunk;
    if (error_consume(target_read(target, address, sizeof(chunk), &chunk)) ||
        chunk.previous_size > MAPPING_HAS_HUGE_PAGES ||
        (chunk.size & CHUNK_FLAGS) != CHUNK_IS_MAPPED)
        return 0;
    // Since glibc 2.43 the size leaves out the chunk's header.
    uint64_t size = align_up(size_of(&chunk), SMALLEST_PAGE);
    if (size != size_of(&chunk) && size != size_of(&chunk) + offsetof(struct chunk, links))
        return 0;
    // A dumper may have cut the mapping in pieces.
    while (mapping && !mapping->path && mapping->end - address < size)
        mapping = target_find_mapping(target, mapping->end);
    return mapping && !mapping->path ? size : 0;
}

// This moves `address` past what it has looked at, which may be beyond the mapping.
static struct error *claim_blocks_in(const struct survey *survey, const struct mapping *mapping,
                                     uint64_t *address)
{
    const address_ranges *resident = &survey->ledger->unclaimed[RESIDENT];
    uint64_t held_end = mapping->start + mapping->held;
    for (size_t i = ranges_first_after(resident, mapping->start);
         i < resident->count && resident->items[i].start < held_end; i++) {
        const struct address_range *range = &resident->items[i];
        *address =
            max_u64(*address, align_up(max_u64(range->start, mapping->start), SMALLEST_PAGE));
        while (*address < min_u64(range->end, held_end)) {
            TRY(progress_check(survey->program->options.progress));
            uint64_t size = large_block_at(survey->program->target, mapping, *address);
            struct memory_claim claim = {
                {*address, *address + size}, OWNER_MALLOC_USED, "large blocks"};
            TRY(ledger_claim(survey->ledger, &claim));
            *address += max_u64(size, SMALLEST_PAGE);
        }
    }
    return NULL;
}

// The search goes by the mappings, since a damaged snapshot may call any number of pages resident.
struct error *malloc_claim_large_blocks(struct program *program, struct ledger *ledger)
{
    struct survey survey = {.program = program, .ledger = ledger};
    TRY(find_main_arena(&survey));
    uint64_t address = 0;
    vector_each (mapping, &program->target->mappings) {
        if (survey.first && !mapping->path && !mapping->is_zeros &&
            (mapping->permissions & MAY_WRITE))
            TRY(claim_blocks_in(&survey, mapping, &address));
    }
    return ledger_settle(ledger);
}
