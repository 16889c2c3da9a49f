// This file finds the memory that a minidump holds, and maps the process's address space.

#include "core/base/limits.h"
#include "core/target/minidump/reader.h"

enum {
    STATE_COMMITTED = 0x1000,
    STATE_RESERVED = 0x2000,
    TYPE_MAPPED = 0x40000,

    // A page has one of the protections in these masks, and may be a guard besides.
    PROTECTIONS_READABLE = 0xee,
    PROTECTIONS_WRITABLE = 0xcc,
    PROTECTIONS_EXECUTABLE = 0xf0,
    PROTECTION_GUARD = 0x100,
};

static struct error *add_piece(struct minidump *dump, uint64_t start, uint64_t offset,
                               uint64_t size, piece_vector *pieces)
{
    // A full dump gives each stack the offset 0, and has its bytes among the rest of the memory.
    if (!offset || start + size <= start)
        return NULL;
    if (pieces->count == LIMIT_SEGMENTS)
        return limit_passed("ranges of memory", LIMIT_SEGMENTS);
    return vector_push(pieces,
                       (struct piece){start, start + size, minidump_bytes(dump, offset, size)});
}

static struct error *list_pieces(struct minidump *dump, piece_vector *pieces)
{
    struct minidump_ranges_64 all = {0};
    struct minidump_range_64 large;
    minidump_read(dump, STREAM_MEMORY_64, sizeof(all), &all);
    minidump_each (large, dump, STREAM_MEMORY_64) {
        TRY(add_piece(dump, large.start, all.offset, large.size, pieces));
        all.offset = large.size > UINT64_MAX - all.offset ? UINT64_MAX : all.offset + large.size;
    }
    // Beyond 4 GiB, the offsets of the other lists would have wrapped round.
    if (pieces->count > 0)
        return NULL;
    struct minidump_range range;
    minidump_each (range, dump, STREAM_MEMORY)
        TRY(add_piece(dump, range.start, range.location.offset, range.location.size, pieces));
    struct minidump_thread thread;
    minidump_each (thread, dump, STREAM_THREADS) {
        range = thread.stack;
        TRY(add_piece(dump, range.start, range.location.offset, range.location.size, pieces));
    }
    return NULL;
}

static bool is_continued_by(const struct piece *lower, const struct piece *upper)
{
    return lower->end == upper->start && lower->bytes.size == lower->end - lower->start &&
           lower->bytes.data + lower->bytes.size == upper->bytes.data;
}

// A small dump's ranges may overlap. Those that adjoin in the file too are joined, so that they can
// be read in place together.
struct error *minidump_read_pieces(struct minidump *dump, piece_vector *pieces)
{
    AUTO_VECTOR piece_vector listed = {0};
    *pieces = (piece_vector){0};
    TRY(list_pieces(dump, &listed));
    vector_sort_by_key(&listed);
    struct piece *last = NULL;
    vector_each (piece, &listed) {
        if (last && piece->end <= last->end)
            continue;
        if (last && piece->start < last->end) {
            piece->bytes = bytes_slice(piece->bytes, last->end - piece->start, piece->bytes.size);
            piece->start = last->end;
        }
        if (last && is_continued_by(last, piece)) {
            last->end = piece->end;
            last->bytes.size += piece->bytes.size;
        } else {
            TRY(vector_push(pieces, *piece));
            last = vector_last(pieces);
        }
    }
    return NULL;
}

static unsigned permissions_of(const struct minidump_region *region)
{
    if (region->state != STATE_COMMITTED || (region->protection & PROTECTION_GUARD))
        return 0;
    return (region->protection & PROTECTIONS_READABLE ? MAY_READ : 0U) |
           (region->protection & PROTECTIONS_WRITABLE ? MAY_WRITE : 0U) |
           (region->protection & PROTECTIONS_EXECUTABLE ? MAY_EXECUTE : 0U);
}

static struct error *list_regions(const struct minidump *dump, mapping_vector *regions)
{
    struct minidump_region region;
    minidump_each (region, dump, STREAM_REGIONS) {
        struct mapping mapping = {
            .start = region.start,
            .end = region.start + region.size,
            .permissions = permissions_of(&region),
            .permissions_known = true,
            .is_shared = region.type == TYPE_MAPPED,
        };
        if (regions->count == LIMIT_SEGMENTS)
            return limit_passed("ranges of memory", LIMIT_SEGMENTS);
        if ((region.state & (STATE_COMMITTED | STATE_RESERVED)) && mapping.start < mapping.end)
            TRY(vector_push(regions, mapping));
    }
    vector_sort_by_key(regions);
    return NULL;
}

// Three lists say what was mapped, and a small dump may have only the last two. A mapping is cut
// wherever an entry of any of them begins or ends.
struct lists {
    mapping_vector regions;
    VECTOR(struct listed_image) images;
    const piece_vector *pieces;
    VECTOR(uint64_t) edges;
};

static void lists_deinit(struct lists *lists)
{
    vector_deinit(&lists->regions);
    vector_deinit(&lists->images);
    vector_deinit(&lists->edges);
}

static struct error *add_edges(struct lists *lists, uint64_t start, uint64_t end)
{
    TRY(vector_push(&lists->edges, start));
    return vector_push(&lists->edges, end);
}

static struct error *add_mapping(const struct lists *lists, uint64_t start, uint64_t end,
                                 mapping_vector *mappings)
{
    const struct mapping *region = vector_find_range(&lists->regions, start);
    const struct listed_image *image = vector_find_range(&lists->images, start);
    const struct piece *piece = vector_find_range(lists->pieces, start);
    if (start == end || (!region && !image && !piece))
        return NULL;
    struct mapping mapping = region ? *region : (struct mapping){0};
    mapping.start = start;
    mapping.end = end;
    if (image) {
        mapping.path = image->path;
        mapping.file_offset = start - image->start;
    }
    if (piece)
        mapping.held = bytes_slice(piece->bytes, start - piece->start, end - start).size;
    return vector_push(mappings, mapping);
}

struct error *minidump_read_mappings(const struct minidump *dump, const piece_vector *pieces,
                                     struct target *target)
{
    CLEANUP(lists_deinit) struct lists lists = {.pieces = pieces};
    TRY(list_regions(dump, &lists.regions));
    target->omits_mappings = lists.regions.count == 0 && target->omission;
    vector_each (image, &target->images) {
        if (!image->is_unloaded)
            TRY(vector_push(&lists.images, *image));
    }
    vector_sort_by_key(&lists.images);
    vector_each (region, &lists.regions)
        TRY(add_edges(&lists, region->start, region->end));
    vector_each (image, &lists.images)
        TRY(add_edges(&lists, image->start, image->end));
    vector_each (piece, pieces)
        TRY(add_edges(&lists, piece->start, piece->end));
    vector_sort_by_key(&lists.edges);
    for (size_t i = 1; i < lists.edges.count; i++)
        TRY(add_mapping(&lists, lists.edges.items[i - 1], lists.edges.items[i], &target->mappings));
    return NULL;
}
