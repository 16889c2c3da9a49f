#include "core/heap/suspects/footprint.h"

#include "core/memory/resident.h"
#include "core/target/thread_block.h"

// Regions that the collector has emptied but kept lie among those in use, and are the heap's too.
static struct address_range collected_span(const struct heap *heap)
{
    struct address_range span = {UINT64_MAX, 0};
    vector_each (region, &heap->map.regions) {
        if (!region_is_frozen(region))
            span = (struct address_range){min_u64(span.start, region->start), region->end};
    }
    return span;
}

static bool is_outside(const struct mapping *mapping, struct address_range span)
{
    bool is_anonymous = !mapping->path || mapping->path[0] == '[';
    return is_anonymous && !mapping->is_zeros && (mapping->permissions & MAY_WRITE) &&
           (mapping->end <= span.start || mapping->start > span.end);
}

// Below its pointer a stack is mostly a reservation, which some dumpers write out as zeros.
static struct error *find_idle_stacks(struct target *target, address_ranges *idle)
{
    AUTO_VECTOR VECTOR(struct address_range) unordered = {0};
    vector_each (thread, &target->threads) {
        struct address_range stack = thread_find_stack(target, thread);
        uint64_t pointer = align_down(thread->registers.values[target->arch->sp], SMALLEST_PAGE);
        if (stack.start < pointer && pointer < stack.end)
            TRY(vector_push(&unordered, (struct address_range){stack.start, pointer}));
    }
    vector_sort_by_key(&unordered);
    vector_each (range, &unordered)
        TRY(ranges_append(idle, *range));
    return NULL;
}

static struct error *append_without(address_ranges *ranges, struct address_range range,
                                    const address_ranges *left_out)
{
    for (size_t i = ranges_first_after(left_out, range.start);
         i < left_out->count && left_out->items[i].start < range.end; i++) {
        TRY(ranges_append(ranges, (struct address_range){range.start, left_out->items[i].start}));
        range.start = left_out->items[i].end;
    }
    return ranges_append(ranges, range);
}

struct error *footprint_measure(const struct retention *retention, struct footprint *footprint)
{
    struct program *program = retention->heap->program;
    *footprint =
        (struct footprint){.live = retained_at(retention, TREE_TOP), .dead = retention->dead_bytes};
    footprint->has_lost_references = is_partial(&retention->graph->omissions);
    footprint->lacks_roots = retention->paths->may_miss_live;
    vector_each (type, &retention->by_type) {
        if (type_has_soft_field(type->type))
            footprint->soft =
                min_u64(footprint->soft + type->retained - type->size, footprint->live);
    }
    uint64_t known =
        footprint->live + footprint->dead + retention->heap->index_omissions.bytes_skipped;
    if (retention->heap->map.source == OBJECTS_INDEXED)
        return NULL;
    // What a trace has not found is garbage, and a little free space that cannot be told from it.
    footprint->moving = retention->heap->moving_size;
    footprint->is_traced = retention->heap->is_traced;
    *(footprint->is_traced ? &footprint->dead : &footprint->free) +=
        retention->heap->size - min_u64(known, retention->heap->size);
    vector_each (region, &retention->heap->map.regions)
        footprint->committed += region->committed;

    struct address_range span = collected_span(retention->heap);
    AUTO_VECTOR address_ranges outside = {0};
    AUTO_VECTOR address_ranges idle = {0};
    if (!program->target->knows_residency)
        TRY(find_idle_stacks(program->target, &idle));
    uint64_t at_most = 0;
    vector_each (mapping, &program->target->mappings) {
        if (!is_outside(mapping, span))
            continue;
        at_most += mapping->held;
        TRY(append_without(&outside, (struct address_range){mapping->start, mapping->end}, &idle));
    }
    if (at_most <= footprint->committed)
        return NULL;
    AUTO_VECTOR address_ranges resident = {0};
    TRY(error_keep_fatal(
        target_find_resident(program->target, &outside, program->options.progress, &resident)));
    vector_each (range, &outside)
        footprint->outside += ranges_overlap(&resident, *range);
    return NULL;
}
