#include "core/memory/resident.h"

enum {
    PIECE = 64 << 10
};

// A streamed window copies, so that the pages of zeros do not become coredig's own.
static struct error *read_pages(struct target *target, struct address_range range,
                                struct progress *progress, address_ranges *used)
{
    AUTO_WINDOW struct window window = {.is_streamed = true};
    uint64_t page_size = target_page_size(target);
    for (uint64_t page = range.start; page < range.end; page += SMALLEST_PAGE) {
        TRY(progress_advance(progress, SMALLEST_PAGE));
        if (vector_find_range(&target->zeroed, page))
            continue;
        if (!window_at(&window, page, SMALLEST_PAGE))
            TRY(target_window(target, page, min_u64(range.end - page, PIECE), &window));
        if (!window_at(&window, page, SMALLEST_PAGE))
            TRY(target_span(target, page, SMALLEST_PAGE, &window));
        // A larger page is resident as a whole.
        uint64_t whole = align_down(page, page_size);
        if (!bytes_are_zeros(bytes_slice(window.bytes, page - window.address, SMALLEST_PAGE)))
            TRY(ranges_append(used, (struct address_range){whole, whole + page_size}));
    }
    return NULL;
}

// The range is of whole pages.
static struct error *find_used_pages(struct target *target, struct address_range range,
                                     struct progress *progress, address_ranges *used)
{
    while (range.start < range.end) {
        struct address_range stored =
            target->source->find_stored ? target->source->find_stored(target, range) : range;
        stored.start = range.start + align_down(stored.start - range.start, SMALLEST_PAGE);
        stored.end = range.start + align_up(stored.end - range.start, SMALLEST_PAGE);
        TRY(progress_advance(progress, stored.start - range.start));
        TRY(read_pages(target, stored, progress, used));
        range.start = stored.end;
    }
    return NULL;
}

typedef VECTOR(struct address_range) pieces;

// Each piece lies in one mapping.
static struct error *add_pieces(const struct mapping *mapping, const address_ranges *wanted,
                                pieces *all)
{
    struct address_range held = {mapping->start,
                                 mapping->start + align_down(mapping->held, SMALLEST_PAGE)};
    if (mapping->is_zeros)
        return NULL;
    if (!wanted)
        return vector_push(all, held);
    for (size_t i = ranges_first_after(wanted, held.start);
         i < wanted->count && wanted->items[i].start < held.end; i++) {
        uint64_t start = max_u64(wanted->items[i].start, held.start);
        uint64_t size = min_u64(wanted->items[i].end, held.end) - start;
        TRY(vector_push(all,
                        (struct address_range){start, start + align_down(size, SMALLEST_PAGE)}));
    }
    return NULL;
}

struct error *target_find_resident(struct target *target, const address_ranges *wanted,
                                   struct progress *progress, address_ranges *resident)
{
    if (target->knows_residency)
        return target->source->find_resident(target, resident);
    AUTO_VECTOR pieces all = {0};
    uint64_t size = 0;
    vector_each (mapping, &target->mappings)
        TRY(add_pieces(mapping, wanted, &all));
    vector_each (piece, &all)
        size += piece->end - piece->start;
    AUTO_PROGRESS struct progress *search =
        progress_begin(progress, "finding the pages in use", size);
    vector_each (piece, &all)
        TRY(find_used_pages(target, *piece, search, resident));
    return NULL;
}
