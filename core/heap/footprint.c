#include "core/heap/footprint.h"

#include "core/heap/retention.h"
#include "core/target/used_pages.h"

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

struct error *heap_measure_footprint(struct heap *heap, struct footprint *footprint)
{
    struct program *program = heap->program;
    *footprint = (struct footprint){.live = retained_at(heap->retention, TREE_TOP),
                                    .dead = heap->retention->dead_bytes};
    uint64_t known = footprint->live + footprint->dead + heap->index_omissions.bytes_skipped;
    footprint->free = heap->size - min_u64(known, heap->size);
    vector_each (region, &heap->map.regions)
        footprint->committed += region->committed;

    struct address_range span = collected_span(heap);
    AUTO_VECTOR address_ranges outside = {0};
    uint64_t at_most = 0;
    vector_each (mapping, &program->target->mappings) {
        if (!is_outside(mapping, span))
            continue;
        at_most += mapping->held;
        TRY(ranges_append(&outside, (struct address_range){mapping->start, mapping->end}));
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
