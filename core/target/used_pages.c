#include "core/target/used_pages.h"

#include "core/target/page_table.h"

static struct error *find_used_pages(struct target *target, const struct mapping *mapping,
                                     struct progress *progress, address_ranges *used)
{
    AUTO_WINDOW struct window window = {0};
    for (uint64_t offset = 0; offset + SMALLEST_PAGE <= mapping->held; offset += SMALLEST_PAGE) {
        uint64_t page = mapping->start + offset;
        TRY(progress_advance(progress, SMALLEST_PAGE));
        if (vector_find_range(&target->zeroed, page))
            continue;
        TRY(target_span(target, page, SMALLEST_PAGE, &window));
        if (!bytes_are_zeros(window.bytes))
            TRY(ranges_append(used, (struct address_range){page, page + SMALLEST_PAGE}));
    }
    return NULL;
}

static bool is_searched(const struct mapping *mapping, const address_ranges *wanted)
{
    return !mapping->is_zeros && (!wanted || vector_find_range(wanted, mapping->start));
}

struct error *target_find_resident(struct target *target, const address_ranges *wanted,
                                   struct progress *progress, address_ranges *resident)
{
    if (target->is_live)
        return page_table_survey(target->pid, resident, NULL);
    vector_each (range, &target->resident)
        TRY(ranges_append(resident, *range));
    if (residency_is_known(target))
        return NULL;
    uint64_t size = 0;
    vector_each (mapping, &target->mappings)
        size += is_searched(mapping, wanted) ? mapping->held : 0;
    AUTO_PROGRESS struct progress *search =
        progress_begin(progress, "finding the pages in use", size);
    vector_each (mapping, &target->mappings) {
        if (is_searched(mapping, wanted))
            TRY(find_used_pages(target, mapping, search, resident));
    }
    return NULL;
}
