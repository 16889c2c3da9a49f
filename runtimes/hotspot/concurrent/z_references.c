#include "runtimes/hotspot/concurrent/z_references.h"

enum {
    // An entry has a bit that says that it is used, then the new offset, and then the key.
    ENTRY_OFFSET_BITS = 45,

    ALWAYS_REMEMBERED = 0x30, // Only the old generation's marking sets both of these bits.
    SINGLE_COLOURS = 1 << 4,
    LONGEST_FORWARDING = 1 << 20,

    // No object has this offset, so a trace reports a reference that is resolved to it.
    UNKNOWN_OFFSET = 1,
};

// This is the JVM's hash of a key, which decides where the search for its entry begins.
static uint32_t hash_key(uint32_t key)
{
    key = ~key + (key << 15);
    key ^= key >> 12;
    key += key << 2;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

static struct error *read_forwarding(const struct zgc *z, uint64_t record,
                                     struct z_forwarding *forwarding)
{
    struct target *target = z->collector.jvm->target;
    uint64_t shift;
    *forwarding = (struct z_forwarding){.record = record};
    TRY(target_read_word(target, record + z->forwarding_offsets.start, &forwarding->start));
    TRY(target_read_unsigned(target, record + z->forwarding_offsets.shift, 1, &shift));
    TRY(target_read_word(target, record + z->forwarding_offsets.length, &forwarding->length));
    forwarding->shift = (unsigned)shift;
    return shift <= Z_GRANULE_SHIFT && __builtin_popcountll(forwarding->length) == 1 &&
                   forwarding->length <= LONGEST_FORWARDING
               ? NULL
               : concurrent_unknown_way(z->collector.jvm, "table of moved objects");
}

// An object that has no entry has yet to be moved.
static uint64_t look_up(const struct zgc *z, const struct z_forwarding *forwarding, uint64_t offset)
{
    uint64_t key = (offset - forwarding->start) >> forwarding->shift;
    uint64_t first = hash_key((uint32_t)key);
    for (uint64_t i = first; i < first + forwarding->length; i++) {
        uint64_t entry;
        uint64_t place = (i & (forwarding->length - 1)) * sizeof(entry);
        if (forwarding->entries.bytes.size)
            entry = load_u64(forwarding->entries.bytes.data + place);
        else if (error_consume(target_read_word(
                     z->collector.jvm->target,
                     forwarding->record + z->forwarding_offsets.entries + place, &entry)))
            return UNKNOWN_OFFSET;
        if (!(entry & 1))
            break;
        if (entry >> 1 >> ENTRY_OFFSET_BITS == key)
            return zero_extend(entry >> 1, ENTRY_OFFSET_BITS);
    }
    return offset;
}

// This says whether the generation has a forwarding for the offset, which it then moves on.
static bool forward(const struct zgc *z, unsigned number, uint64_t *offset)
{
    const struct z_generation *generation = &z->generations[number];
    uint64_t granule = *offset >> Z_GRANULE_SHIFT;
    if (z->collector.has_copy) {
        uint32_t found =
            granule < generation->numbers.count ? generation->numbers.items[granule] : 0;
        if (found)
            *offset = look_up(z, &generation->forwardings.items[found - 1], *offset);
        return found;
    }
    uint64_t record = 0;
    struct z_forwarding forwarding;
    bool failed =
        granule < generation->table.length &&
        error_consume(target_read_word(
            z->collector.jvm->target, generation->table.items + granule * sizeof(record), &record));
    if (!failed && !record)
        return false;
    *offset = failed || error_consume(read_forwarding(z, record, &forwarding))
                  ? UNKNOWN_OFFSET
                  : look_up(z, &forwarding, *offset);
    return true;
}

static bool read_mask(const struct zgc *z, uint64_t *mask)
{
    *mask = z->mask;
    return z->collector.has_copy ||
           !error_consume(target_read_word(z->collector.jvm->target, z->mask_address, mask));
}

// The mask has the colours that are stale.
static uint64_t resolve_single(const struct zgc *z, uint64_t word)
{
    uint64_t offset = word & z->offset_mask;
    uint64_t stale;
    if (word == offset || word >= SINGLE_COLOURS * (z->offset_mask + 1))
        return word;
    if (!read_mask(z, &stale))
        return z->base + UNKNOWN_OFFSET;
    if (word & stale)
        forward(z, Z_YOUNG, &offset);
    return z->base + offset;
}

static uint64_t remapped_bit(const struct zgc *z, uint64_t bits)
{
    return (bits ^ z->inverted_bits) & Z_REMAPPED_BITS;
}

// The number of the remapped bit has the young generation's age in its low bit, and the old one's
// above that.
static unsigned remapped_age(const struct zgc *z, uint64_t bits)
{
    return (unsigned)__builtin_ctzll(remapped_bit(z, bits)) - Z_FIRST_REMAPPED_BIT;
}

static unsigned address_shift(const struct zgc *z, unsigned age)
{
    return z->colours_overlap ? Z_FIRST_REMAPPED_BIT + 1 + age : Z_COLOUR_BITS;
}

// The mask has the remapped bit that is current.
static uint64_t resolve_generational(const struct zgc *z, uint64_t word)
{
    if (word >> Z_COLOUR_BITS == 0)
        return 0;
    if (!remapped_bit(z, word))
        return word;
    unsigned age = remapped_age(z, word);
    uint64_t offset = (word >> address_shift(z, age)) - z->base;
    uint64_t current;
    if (offset > z->offset_mask)
        return word;
    if (!read_mask(z, &current) || !remapped_bit(z, current))
        return z->base + UNKNOWN_OFFSET;
    unsigned stale = age ^ remapped_age(z, current);
    bool may_be_young = stale & 1;
    bool may_be_old = stale >> 1;
    if (may_be_old && (word & ALWAYS_REMEMBERED) == ALWAYS_REMEMBERED)
        may_be_young = false;
    if (!(may_be_young && forward(z, Z_YOUNG, &offset)) && may_be_old)
        forward(z, Z_OLD, &offset);
    return z->base + offset;
}

uint64_t z_resolve(const struct reference_resolver *resolver, uint64_t word)
{
    const struct zgc *z = (const struct zgc *)resolver;
    return z->has_generations ? resolve_generational(z, word) : resolve_single(z, word);
}

static uint64_t with_colour(const struct zgc *z, uint64_t address, uint64_t colour)
{
    return address << address_shift(z, remapped_age(z, colour)) | colour;
}

uint64_t z_add_colour(const struct hotspot *jvm, uint64_t word, uint64_t colour)
{
    const struct zgc *z = (const struct zgc *)jvm->concurrent;
    return jvm_has_plain_frames(jvm) && word - z->base <= z->offset_mask && z_is_colour(jvm, colour)
               ? with_colour(z, word, colour)
               : word;
}

uint64_t z_make_current(const struct hotspot *jvm, uint64_t address)
{
    const struct zgc *z = (const struct zgc *)jvm->concurrent;
    uint64_t current;
    return jvm_has_plain_frames(jvm) && read_mask(z, &current) && remapped_bit(z, current)
               ? with_colour(z, address, current)
               : address;
}

uint64_t z_granules(const struct zgc *z)
{
    uint64_t size = 0;
    vector_each (mapping, target_mappings(z->collector.jvm->target)) {
        if (mapping->start - z->base <= z->offset_mask)
            size = mapping->end - z->base;
    }
    return min_u64(size >> Z_GRANULE_SHIFT, z->pages.length);
}

// The granules of a medium page share their forwarding.
static struct error *copy_generation(struct zgc *z, struct z_generation *generation)
{
    struct target *target = z->collector.jvm->target;
    AUTO_WINDOW struct window table = {0};
    uint64_t count = min_u64(z_granules(z), generation->table.length);
    if (count > 0)
        TRY(target_span(target, generation->table.items, count * sizeof(uint64_t), &table));
    for (uint64_t i = 0, previous = 0; i < count; i++) {
        uint64_t record = load_u64(table.bytes.data + i * sizeof(record));
        if (record && record != previous) {
            struct z_forwarding read;
            TRY(program_check_interrupt(z->collector.jvm->program));
            TRY(read_forwarding(z, record, &read));
            TRY(vector_push(&generation->forwardings, read));
            TRY(target_span(target, record + z->forwarding_offsets.entries,
                            read.length * sizeof(uint64_t),
                            &vector_last(&generation->forwardings)->entries));
        }
        TRY(vector_push(&generation->numbers,
                        record ? (uint32_t)generation->forwardings.count : 0));
        previous = record;
    }
    return NULL;
}

struct error *z_references_copy(struct concurrent_collector *collector)
{
    struct zgc *z = (struct zgc *)collector;
    TRY(target_read_word(collector->jvm->target, z->mask_address, &z->mask));
    array_each (generation, z->generations)
        TRY(copy_generation(z, generation));
    return NULL;
}

void z_references_forget(struct zgc *z)
{
    array_each (generation, z->generations) {
        vector_each (forwarding, &generation->forwardings)
            window_deinit(&forwarding->entries);
        vector_deinit(&generation->forwardings);
        vector_deinit(&generation->numbers);
    }
}
