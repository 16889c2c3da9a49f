#include "core/target/used_pages.h"

struct error *target_find_used_pages(struct target *target, const struct mapping *mapping,
                                     struct progress *progress, address_ranges *used)
{
    if (mapping->is_zeros)
        return NULL;
    AUTO_WINDOW struct window window = {0};
    for (uint64_t offset = 0; offset + SMALLEST_PAGE <= mapping->held; offset += SMALLEST_PAGE) {
        uint64_t page = mapping->start + offset;
        TRY(progress_advance(progress, SMALLEST_PAGE));
        TRY(target_span(target, page, SMALLEST_PAGE, &window));
        if (!bytes_are_zeros(window.bytes))
            TRY(ranges_append(used, (struct address_range){page, page + SMALLEST_PAGE}));
    }
    return NULL;
}
