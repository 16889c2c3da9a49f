#include "runtimes/dotnet/coreclr/code/code.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/coreclr/code/code_kinds.h"
#include "runtimes/dotnet/coreclr/code/rows.h"
#include "runtimes/dotnet/coreclr/vm/image.h"

// A tree over the address space leads to lists of fragments of ranges.
enum {
    MAY_BE_UNLOADED = 1, // Any of the pointers may have this tag.
    LEVELS = 5,
    BITS_PER_LEVEL = 8,
    ENTRIES_PER_LEVEL = 1 << BITS_PER_LEVEL,
    BITS_BELOW_TREE = 17,
    MOST_NODES = 1 << 20,
    MOST_FRAGMENTS = 1 << 10,
};

struct fragment {
    uint64_t next;
    uint64_t start;
    uint64_t end;
    uint64_t section;
};

struct code_range {
    uint64_t base;
    uint64_t module; // A range of ReadyToRun code has a Module.
    uint64_t heap;   // A range of compiled code has a heap, and one of stubs has neither.
};

// Before .NET 8 the ranges are in one list.
struct listed_range {
    uint64_t start;
    uint64_t end;
    uint64_t manager;
    uint64_t next;
    uint64_t last_used;
    uint32_t flags;
    uint64_t owner;
};

enum {
    HAS_CODE_HEAP = 2,
    HAS_PRECOMPILED_CODE = 4,
};

static struct code_range range_of(const struct listed_range *listed)
{
    return (struct code_range){.base = listed->start,
                               .module = listed->flags & HAS_PRECOMPILED_CODE ? listed->owner : 0,
                               .heap = listed->flags & HAS_CODE_HEAP ? listed->owner : 0};
}

// The list is sorted from the highest address down.
static struct error *find_listed_range(struct coreclr *clr, uint64_t address,
                                       struct code_range *range)
{
    struct listed_range listed = {.start = UINT64_MAX};
    struct list_guard guard = {.items = "ranges of code"};
    TRY(clr_read_global(clr, CLR_CODE_MAP, &listed.next));
    while (listed.next && listed.start > address) {
        TRY(list_guard_step(&guard, listed.next));
        TRY(target_read(clr->target, listed.next, sizeof(listed), &listed));
    }
    if (address >= listed.start && address < listed.end)
        *range = range_of(&listed);
    return NULL;
}

static struct error *read_link(struct coreclr *clr, uint64_t address, uint64_t *link)
{
    TRY(target_read_word(clr->target, address, link));
    *link &= ~(uint64_t)MAY_BE_UNLOADED;
    return NULL;
}

static struct error *read_range(struct coreclr *clr, uint64_t section, struct code_range *range)
{
    TRY(layout_read_word(&clr->layout, CLR_SECTION_START, section, &range->base));
    TRY(layout_read_word(&clr->layout, CLR_SECTION_MODULE, section, &range->module));
    return layout_read_word(&clr->layout, CLR_SECTION_HEAP, section, &range->heap);
}

// The base stays 0 if no range has the address.
static struct error *find_range(struct coreclr *clr, uint64_t address, struct code_range *range)
{
    uint64_t node;
    TRY(layout_get(&clr->layout, CLR_CODE_MAP, &node));
    for (unsigned level = LEVELS; node && level-- > 0;) {
        uint64_t index = address >> (BITS_BELOW_TREE + level * BITS_PER_LEVEL);
        TRY(read_link(clr, node + index % ENTRIES_PER_LEVEL * sizeof(node), &node));
    }
    for (unsigned passed = 0; node && passed < MOST_FRAGMENTS; passed++) {
        struct fragment fragment;
        TRY(target_read(clr->target, node, sizeof(fragment), &fragment));
        if (address >= fragment.start && address < fragment.end)
            return read_range(clr, fragment.section, range);
        node = fragment.next & ~(uint64_t)MAY_BE_UNLOADED;
    }
    return NULL;
}

struct error *code_read_function(struct coreclr *clr, uint64_t base, uint64_t functions,
                                 uint64_t index, struct runtime_function *function,
                                 bool *is_fragment)
{
    const struct clr_processor *processor = clr->processor;
    return processor->read_function(
        image_memory(clr), base, functions + index * processor->entry_size, function, is_fragment);
}

struct error *clr_code_at(struct coreclr *clr, uint64_t address, struct managed_code *code)
{
    struct code_range range = {0};
    TRY(clr_is_before_8(clr) ? find_listed_range(clr, address, &range)
                             : find_range(clr, address, &range));
    *code = (struct managed_code){.is_runtime_code = range.base != 0, .base = range.base};
    if (range.module)
        return precompiled_code_at(clr, range.module, address, code);
    return range.heap ? compiled_code_at(clr, range.heap, address, code) : NULL;
}

struct range_list {
    VECTOR(struct code_range) ranges;
    struct map sections;
    uint64_t nodes;
};

static void range_list_deinit(struct range_list *list)
{
    vector_deinit(&list->ranges);
    map_deinit(&list->sections);
}

static struct error *list_ranges(struct coreclr *clr, uint64_t node, unsigned levels,
                                 struct range_list *list)
{
    for (size_t i = 0; node && levels > 0 && i < ENTRIES_PER_LEVEL && list->nodes < MOST_NODES;
         i++) {
        uint64_t below;
        TRY(read_link(clr, node + i * sizeof(node), &below));
        list->nodes += below != 0;
        TRY(list_ranges(clr, below, levels - 1, list));
    }
    while (node && levels == 0 && list->nodes++ < MOST_NODES) {
        struct fragment fragment;
        struct code_range range;
        TRY(target_read(clr->target, node, sizeof(fragment), &fragment));
        node = fragment.next & ~(uint64_t)MAY_BE_UNLOADED;
        if (map_get(&list->sections, fragment.section))
            continue;
        TRY(map_put(&list->sections, fragment.section, list));
        TRY(read_range(clr, fragment.section, &range));
        TRY(vector_push(&list->ranges, range));
    }
    return NULL;
}

static struct error *copy_listed_ranges(struct coreclr *clr, struct range_list *list)
{
    struct listed_range listed;
    struct list_guard guard = {.items = "ranges of code"};
    TRY(clr_read_global(clr, CLR_CODE_MAP, &listed.next));
    while (listed.next) {
        TRY(list_guard_step(&guard, listed.next));
        TRY(target_read(clr->target, listed.next, sizeof(listed), &listed));
        TRY(vector_push(&list->ranges, range_of(&listed)));
    }
    return NULL;
}

struct error *clr_each_body(struct coreclr *clr, body_visitor *visit, void *context)
{
    CLEANUP(range_list_deinit) struct range_list list = {0};
    uint64_t top;
    TRY(layout_get(&clr->layout, CLR_CODE_MAP, &top));
    TRY(clr_is_before_8(clr) ? copy_listed_ranges(clr, &list)
                             : list_ranges(clr, top, LEVELS, &list));
    vector_each (range, &list.ranges) {
        if (range->module)
            TRY(precompiled_code_each(clr, range->module, visit, context));
    }
    vector_each (range, &list.ranges) {
        TRY(program_check_interrupt(clr->program));
        if (range->heap)
            TRY(compiled_code_each(clr, range->heap, visit, context));
    }
    return NULL;
}
