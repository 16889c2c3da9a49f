#include "runtimes/hotspot/live/parallel_compaction.h"

#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/live/rows.h"

enum {
    REGION_WORDS = 1 << 16,
    REGION_BYTES = REGION_WORDS * sizeof(uint64_t),
    LIVE_WORDS_MASK = (1 << 27) - 1,
};

// This is a ParMarkBitMap.
struct bitmaps {
    uint64_t start;
    uint64_t words;
    uint64_t beginnings;
    uint64_t bit_count;
    uint64_t ends;
};

// This is how a ParallelCompactData starts.
struct summary {
    uint64_t start;
    uint64_t space;
    uint64_t reserved;
    uint64_t regions;
};

// This is a ParallelCompactData::RegionData.
struct region {
    uint64_t destination;
    uint64_t source;
    uint64_t straddler;
    uint32_t straddling_words; // So much of an object from an earlier region lies in this one.
    uint32_t live_words;       // Its upper bits count something else.
    uint64_t flags;
};

struct error *parallel_compaction_init(struct hotspot *jvm, uint64_t start,
                                       struct parallel_compaction *compaction)
{
    uint64_t address;
    struct bitmaps bitmaps;
    struct summary summary;
    TRY(layout_get(&jvm->layout, JVM_PARALLEL_BITMAP, &address));
    TRY(target_read(jvm->target, address, sizeof(bitmaps), &bitmaps));
    TRY(layout_get(&jvm->layout, JVM_PARALLEL_SUMMARY, &address));
    TRY(target_read(jvm->target, address, sizeof(summary), &summary));
    *compaction =
        (struct parallel_compaction){start, bitmaps.beginnings, bitmaps.ends, summary.regions};
    return bitmaps.start == start && summary.start == start
               ? NULL
               : error_create(ERROR_UNSUPPORTED, "Parallel's marks are not where they should be");
}

// Subtracting an object's first bit from its last sets all the bits in between. An end that comes
// before any beginning is the straddler's.
static uint64_t count_live_bits(const uint64_t *beginnings, const uint64_t *ends, uint64_t bits)
{
    uint64_t live = 0;
    bool has_begun = false;
    bool is_inside = false;
    for (uint64_t word = 0; word * 64 < bits; word++) {
        uint64_t wanted = bits - word * 64 < 64 ? (UINT64_C(1) << bits % 64) - 1 : UINT64_MAX;
        uint64_t first = beginnings[word] & wanted;
        uint64_t last = ends[word] & wanted & (has_begun ? UINT64_MAX : first | -first);
        live += (uint64_t)__builtin_popcountll((last - first - is_inside) | last);
        is_inside = last < first || last - first < is_inside;
        has_begun |= first != 0;
    }
    return live;
}

static struct error *follow_object(struct hotspot *jvm,
                                   const struct parallel_compaction *compaction, uint64_t *address)
{
    uint64_t number = (*address - compaction->start) / REGION_BYTES;
    uint64_t offset = (*address - compaction->start) % REGION_BYTES;
    struct region region;
    TRY(target_read(jvm->target, compaction->regions + number * sizeof(region), sizeof(region),
                    &region));
    if (region.straddling_words + (region.live_words & LIVE_WORDS_MASK) == REGION_WORDS) {
        *address = region.destination + offset;
        return NULL;
    }
    uint64_t beginnings[REGION_WORDS / 64];
    uint64_t ends[REGION_WORDS / 64];
    uint64_t bits = offset / jvm->format.alignment;
    uint64_t place = number * (REGION_BYTES / jvm->format.alignment / CHAR_BIT);
    size_t size = align_up(bits, 64) / CHAR_BIT;
    TRY(target_read(jvm->target, compaction->beginnings + place, size, beginnings));
    TRY(target_read(jvm->target, compaction->ends + place, size, ends));
    *address = region.destination + region.straddling_words * sizeof(uint64_t) +
               count_live_bits(beginnings, ends, bits) * jvm->format.alignment;
    return NULL;
}

struct error *parallel_compaction_follow(struct hotspot *jvm,
                                         const struct parallel_compaction *compaction,
                                         const struct object_stop *stop)
{
    for (size_t i = 0; i < stop->count; i++) {
        if (stop->addresses[i] != OBJECT_DEAD)
            TRY(follow_object(jvm, compaction, &stop->addresses[i]));
    }
    return NULL;
}
