#include "runtimes/hotspot/hprof/file/index.h"

enum {
    FIRST_GIVEN_ADDRESS = 1 << 16,
    OBJECTS_PER_GAP_IF_DENSE = 10,
};

void hprof_index_deinit(struct hprof_index *index)
{
    hprof_stretches_deinit(&index->stretches);
    hprof_classes_deinit(&index->classes);
    hprof_records_deinit(&index->records);
    free(index->ids);
}

// A java.lang.Class is as large as any other, and then has its class's statics.
static struct error *add_mirrors(struct hprof_index *index)
{
    const struct hprof_class *mirrors = index->classes.mirrors;
    hprof_each_class (class, &index->classes) {
        uint32_t statics = hprof_extent_size(class->static_extent, index->layout.reference_size);
        struct stretch mirror = {.address = class->id,
                                 .first_mark = class->number,
                                 .last_class = mirrors->number,
                                 .last_length =
                                     (uint32_t)align_up(statics, index->layout.alignment)};
        if (!class->id)
            continue;
        index->stretches.tallies[mirrors->number].count++;
        index->stretches.id_bits |= class->id;
        TRY(vector_push(&index->stretches.all, mirror));
    }
    return NULL;
}

static struct error *read_stretches(struct hprof_index *index, struct program *program)
{
    index->references.size = index->layout.reference_size;
    hprof_each_class (class, &index->classes)
        class->size = hprof_least_size(&index->layout, class);
    hprof_stretches_deinit(&index->stretches);
    TRY(hprof_stretches_init(&index->stretches, program, &index->records, &index->classes,
                             &index->layout));
    TRY(add_mirrors(index));
    vector_sort_by_key(&index->stretches.all);
    return NULL;
}

// Before JDK 7 a class's statics were not in its java.lang.Class, so they get only the room that
// there is. The result is false if any objects overlap.
static bool measure_classes(struct hprof_index *index)
{
    struct hprof_stretches *stretches = &index->stretches;
    uint64_t objects = 0;
    uint64_t gaps = 0;
    for (size_t i = 1; i < stretches->all.count; i++) {
        struct stretch *stretch = &stretches->all.items[i - 1];
        const struct hprof_class *class = index->classes.all.items[stretch->last_class];
        uint64_t last = stretch->address + stretch->span;
        uint64_t next = stretch[1].address;
        if (next < last || next - last < class->size)
            return false;
        if (!stretch->offset)
            stretch->last_length =
                (uint32_t)min_u64(stretch->last_length, next - last - class->size);
        if (stretch_end(index, stretch) > next)
            return false;
        gaps += stretch_end(index, stretch) < next && stretch->offset;
        uint64_t room =
            class->element ? 0 : min_u64(next - last - stretch->last_length, UINT32_MAX);
        hprof_note_room(&stretches->tallies[class->number].room,
                        (struct hprof_room){(uint32_t)room, false});
    }
    hprof_each_class (class, &index->classes)
        objects += stretches->tallies[class->number].count;
    hprof_each_class (class, &index->classes)
        class->size = hprof_measure(&index->layout, class, stretches->tallies[class->number].room,
                                    gaps < objects / OBJECTS_PER_GAP_IF_DENSE);
    // How a class's statics are padded differs between versions, so the room decides that too.
    for (size_t i = 1; i < stretches->all.count; i++) {
        struct stretch *stretch = &stretches->all.items[i - 1];
        uint64_t gap = stretch[1].address - stretch_end(index, stretch);
        if (!stretch->offset && gap < hprof_smallest_object(&index->layout))
            stretch->last_length += (uint32_t)gap;
    }
    return true;
}

// The first address that a narrow reference can have is left free, for those that lead nowhere.
static bool choose_encoding(struct hprof_index *index)
{
    const struct hprof_stretches *stretches = &index->stretches;
    unsigned alignment = index->layout.alignment;
    uint64_t lowest = stretches->all.items->address;
    uint64_t highest = vector_last(&stretches->all)->address + vector_last(&stretches->all)->span;
    if (lowest < 2 * (uint64_t)alignment || stretches->id_bits >= HPROF_HEAP_END / 2 ||
        stretches->id_bits % alignment)
        return false;
    if (index->references.size == sizeof(uint64_t))
        return true;
    index->references.base = lowest - 2 * (uint64_t)alignment;
    index->references.shift = (unsigned)__builtin_ctz(alignment);
    return (highest - index->references.base) >> index->references.shift <= UINT32_MAX;
}

static struct error *give_addresses(struct hprof_index *index)
{
    struct hprof_stretches *stretches = &index->stretches;
    uint64_t *id = index->ids = ALLOCATED(calloc(stretches->all.count, sizeof(*id)));
    uint64_t next = FIRST_GIVEN_ADDRESS;
    vector_each (stretch, &stretches->all) {
        if (id > index->ids && id[-1] == stretch->address)
            partial_add(&stretches->omission, 0, 0,
                        "two objects of the heap dump have the same id");
        *id++ = stretch->address;
        stretch->address = next;
        next = stretch_end(index, stretch);
    }
    stretches->id_bits = 0;
    return choose_encoding(index)
               ? NULL
               : error_create(ERROR_UNSUPPORTED,
                              "the heap dump's ids are no addresses, and coredig's limit for such "
                              "a file is 32 GiB of objects; take one with jcmd");
}

uint64_t hprof_look_up_id(const struct hprof_index *index, uint64_t id)
{
    const struct hprof_stretches *stretches = &index->stretches;
    size_t count = vector_count_keys_up_to(index->ids, stretches->all.count, sizeof(id), id);
    return count && index->ids[count - 1] == id ? stretches->all.items[count - 1].address
                                                : FIRST_GIVEN_ADDRESS - index->layout.alignment;
}

// A class that the file does not list has no object, so its number stands for its address.
static void sum_classes(struct hprof_index *index)
{
    hprof_each_class (class, &index->classes) {
        const struct hprof_tally *tally = &index->stretches.tallies[class->number];
        class->address =
            class->id ? hprof_address(index, class->id) : HPROF_HEAP_END - class->number;
        class->count = tally->count;
        class->bytes = class->element ? tally->array_bytes : tally->count * class->size;
    }
    vector_each (stretch, &index->stretches.all) {
        struct hprof_class *class = index->classes.all.items[stretch->last_class];
        class->bytes += class->element ? 0 : stretch->last_length;
        if (stretch->last_length *
                (uint64_t)hprof_value_size(class->element, index->records.id_size) >=
            HPROF_CUT_ARRAY)
            partial_add(&index->stretches.omission, stretch->address + stretch->span, 0,
                        "an array was too long for the format, so it lacks its last elements and "
                        "is counted without them");
    }
}

struct error *hprof_index_init(struct hprof_index *index, struct program *program)
{
    TRY(hprof_records_init(&index->records, program, target_file(program_target(program))));
    TRY(hprof_classes_init(&index->classes, program, &index->records));
    TRY(hprof_infer_layout(&index->records, &index->classes, &index->layout));
    TRY(read_stretches(index, program));
    if (index->stretches.all.count == 0)
        return error_create(ERROR_CORRUPT,
                            "the heap dump has no classes or objects that can be read; copy it "
                            "again, or take another");
    if (!index->layout.is_guess && !(measure_classes(index) && choose_encoding(index))) {
        index->layout.is_guess = true;
        TRY(read_stretches(index, program));
    }
    if (index->layout.is_guess)
        TRY(give_addresses(index));
    sum_classes(index);
    index->omission = index->records.omission;
    partial_merge(&index->omission, &index->stretches.omission);
    return NULL;
}
