#include "runtimes/hotspot/heap/marking.h"

#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/tracers.h"

enum {
    LARGEST_OBJECT = 4096, // The search of a G1CollectedHeap or a G1ConcurrentMark ends here.
    CLOSED_ARCHIVE = 1,    // This bit is in the tag of an archive region.
    FIRST_WITH_ONE_BITMAP = 20,
};

// These are the members of a MarkBitMap, which has a bit for each aligned address of what it
// covers.
struct bitmap {
    uint64_t start;
    uint64_t words;
    uint64_t shift;
    uint64_t bits;
};

static struct error *unknown_way(void)
{
    return error_create(ERROR_CORRUPT, "G1's marks are not where they should be; the dump is "
                                       "damaged, or of a JVM that coredig does not know");
}

static bool is_bitmap_of_heap(struct hotspot *jvm, uint64_t heap, uint64_t address,
                              struct bitmap *bitmap)
{
    uint64_t start;
    uint64_t offset;
    return !error_consume(layout_read_word(&jvm->layout, JVM_HEAP_RESERVED, heap, &start)) &&
           !error_consume(layout_get(&jvm->layout, JVM_BITMAP_COVERED, &offset)) &&
           !error_consume(target_read(jvm->target, address + offset, sizeof(*bitmap), bitmap)) &&
           !error_consume(layout_read_word(&jvm->layout, JVM_BITMAP_WORDS,
                                           address + offset + offsetof(struct bitmap, bits),
                                           &bitmap->bits)) &&
           bitmap->start == start && bitmap->words > 0 &&
           (uint32_t)bitmap->shift ==
               (unsigned)__builtin_ctz(jvm->format.alignment / (unsigned)sizeof(uint64_t));
}

// The marker is the object that the G1CollectedHeap points to, which points back to it and has a
// bitmap that covers the heap.
static struct error *find_marker(struct hotspot *jvm, uint64_t heap, uint64_t *marker)
{
    uint64_t offset;
    uint64_t bitmap_offset;
    if (!error_consume(layout_get(&jvm->layout, JVM_G1_MARKER, &offset)))
        return target_read_word(jvm->target, heap + offset, marker);
    TRY(layout_get(&jvm->layout, JVM_G1_MARKER_BITMAP, &bitmap_offset));
    for (offset = 0; offset < LARGEST_OBJECT; offset += sizeof(*marker)) {
        uint64_t owner;
        struct bitmap bitmap;
        TRY(target_read_word(jvm->target, heap + offset, marker));
        if (!error_consume(layout_read_word(&jvm->layout, JVM_G1_MARKER_HEAP, *marker, &owner)) &&
            owner == heap && is_bitmap_of_heap(jvm, heap, *marker + bitmap_offset, &bitmap)) {
            layout_set(&jvm->layout, JVM_G1_MARKER, offset, SOURCE_SEARCH);
            return NULL;
        }
    }
    return unknown_way();
}

static struct error *read_bitmap(struct hotspot *jvm, struct bitmap *bitmap)
{
    uint64_t heap;
    uint64_t marker;
    uint64_t address;
    TRY(layout_read_word(&jvm->layout, JVM_HEAP, 0, &heap));
    TRY(find_marker(jvm, heap, &marker));
    TRY(layout_get(&jvm->layout, JVM_G1_MARKER_BITMAP, &address));
    address += marker;
    if (jvm->version < FIRST_WITH_ONE_BITMAP)
        TRY(layout_read_word(&jvm->layout, JVM_G1_MARKER_PREVIOUS, marker, &address));
    return is_bitmap_of_heap(jvm, heap, address, bitmap) ? NULL : unknown_way();
}

struct error *marking_describe_region(struct hotspot *jvm, uint64_t address, uint64_t tag,
                                      struct heap_region *region)
{
    uint64_t archive;
    // Nothing in a closed archive dies, or is marked.
    if (!error_consume(layout_get(&jvm->layout, JVM_G1_ARCHIVE, &archive)) && (tag & archive) &&
        ((tag & CLOSED_ARCHIVE) || jvm->traits.keeps_all_archived))
        return NULL;
    uint64_t until;
    TRY(layout_read_word(&jvm->layout, JVM_G1_MARKED_UNTIL, address, &until));
    if (until < region->start || until > region->start + region->committed)
        return unknown_way();
    if (until == region->start)
        return NULL;
    struct bitmap bitmap;
    TRY(read_bitmap(jvm, &bitmap));
    region->marked_until = until;
    region->marks = bitmap.bits + (region->start - bitmap.start) / jvm->format.alignment / CHAR_BIT;
    return NULL;
}

struct error *marking_find_tracer(struct hotspot *jvm, uint64_t *tracer)
{
    uint64_t heap;
    uint64_t marker;
    uint64_t offset;
    TRY(layout_read_word(&jvm->layout, JVM_HEAP, 0, &heap));
    // In JDK 8 the heap has it.
    marker = heap;
    if (!jvm->traits.numbers_tracers)
        TRY(find_marker(jvm, heap, &marker));
    if (!error_consume(layout_get(&jvm->layout, JVM_G1_MARKER_TRACER, &offset)))
        return target_read_word(jvm->target, marker + offset, tracer);
    for (offset = 0; offset < LARGEST_OBJECT; offset += sizeof(*tracer)) {
        const char *class;
        TRY(target_read_word(jvm->target, marker + offset, tracer));
        if (!error_consume(native_class_of(jvm, *tracer, &class)) &&
            string_equal(class, "G1OldTracer")) {
            layout_set(&jvm->layout, JVM_G1_MARKER_TRACER, offset, SOURCE_SEARCH);
            return NULL;
        }
    }
    return unknown_way();
}

// Until JDK 20, the marker has two bitmaps, and points to its previous and its next one.
struct error *marking_find_bitmaps(struct hotspot *jvm, struct address_range bitmaps[MOST_BITMAPS])
{
    uint64_t heap;
    uint64_t marker;
    uint64_t addresses[MOST_BITMAPS] = {0};
    TRY(layout_read_word(&jvm->layout, JVM_HEAP, 0, &heap));
    TRY(find_marker(jvm, heap, &marker));
    if (jvm->version < FIRST_WITH_ONE_BITMAP) {
        TRY(layout_read_word(&jvm->layout, JVM_G1_MARKER_PREVIOUS, marker, &addresses[0]));
        TRY(layout_read_word(&jvm->layout, JVM_G1_MARKER_NEXT, marker, &addresses[1]));
    } else {
        TRY(layout_get(&jvm->layout, JVM_G1_MARKER_BITMAP, &addresses[0]));
        addresses[0] += marker;
    }
    for (size_t i = 0; i < MOST_BITMAPS; i++) {
        struct bitmap bitmap;
        if (is_bitmap_of_heap(jvm, heap, addresses[i], &bitmap))
            bitmaps[i] = (struct address_range){bitmap.bits,
                                                bitmap.bits + bitmap.words * sizeof(uint64_t) /
                                                                  jvm->format.alignment / CHAR_BIT};
    }
    return NULL;
}
