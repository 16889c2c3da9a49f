#include "runtimes/hotspot/hprof/file/sizes.h"

#include "runtimes/hotspot/hprof/file/segments.h"

enum {
    SAMPLED_OBJECTS = 1 << 14,
    SAMPLED_SEGMENTS = 16,
    LEAST_ALIGNMENT = 8,
    LARGEST_ALIGNMENT = 256,
    OVERLAP_COST = 20, // One overlap says as much against a layout as so many fits say for it.
    MOST_HIDDEN_BYTES = 512,
    CONTENDED_PADDING = 128,
};

// Of layouts that fit equally well, the earliest is taken. The first is that of a 64-bit JVM's
// defaults, and the second a 32-bit JVM's or that of compact headers.
static const struct hprof_layout layouts[] = {
    {.header_size = 12, .reference_size = 4},
    {.header_size = 8, .reference_size = 4},
    {.header_size = 12, .reference_size = 8},
    {.header_size = 8, .reference_size = 8},
    {.header_size = 16, .reference_size = 8, .pads_arrays = true},
    {.header_size = 16, .reference_size = 4, .pads_arrays = true},
    {.header_size = 16, .reference_size = 8},
    {.header_size = 16, .reference_size = 4},
};

// The JVM adds fields of its own to these, or pads them against false sharing.
static const char *const enlarged_classes[] = {
    "java/lang/Class",
    "java/lang/ClassLoader",
    "java/lang/InternalError",
    "java/lang/Module",
    "java/lang/StackFrameInfo",
    "java/lang/Thread",
    "java/lang/invoke/CallSite",
    "java/lang/invoke/MemberName",
    "java/lang/invoke/MethodHandleNatives$CallSiteContext",
    "java/lang/invoke/ResolvedMethodName",
    "java/util/concurrent/ConcurrentHashMap$CounterCell",
    "java/util/concurrent/Exchanger$*",
    "java/util/concurrent/ForkJoinPool*",
    "java/util/concurrent/SubmissionPublisher$*",
    "java/util/concurrent/atomic/Striped64$Cell",
    "jdk/internal/vm/*",
};

struct sample {
    uint64_t id;
    const struct hprof_class *class;
    uint64_t length;
};

typedef VECTOR(struct sample) samples;

uint32_t hprof_least_size(const struct hprof_layout *layout, const struct hprof_class *class)
{
    if (!class->element)
        return (uint32_t)align_up(layout->header_size +
                                      hprof_extent_size(class->instance, layout->reference_size),
                                  layout->alignment);
    unsigned element_size = hprof_value_size(class->element, layout->reference_size);
    return (uint32_t)align_up(layout->header_size + sizeof(uint32_t),
                              layout->pads_arrays ? sizeof(uint64_t) : element_size);
}

// The first segments may have nothing but classes, so each part of the file is read until it has
// given its share.
static struct error *sample_from(const struct hprof_records *records,
                                 const struct hprof_classes *classes, size_t first, size_t end,
                                 size_t wanted, samples *all)
{
    for (size_t i = first; i < end && all->count < wanted; i++) {
        const struct address_range *segment = &records->segments.items[i];
        struct cursor cursor =
            cursor_at(bytes_slice(records->file, 0, segment->end), segment->start);
        struct hprof_record record;
        while (all->count < wanted && hprof_take_record(&cursor, records->id_size, &record)) {
            const struct hprof_class *class = record.kind == RECORD_OF_OBJECT
                                                  ? hprof_find_class(classes, record.object.class)
                                                  : NULL;
            if (class)
                TRY(vector_push(all,
                                (struct sample){record.object.id, class, record.object.length}));
        }
    }
    return NULL;
}

struct trial {
    int64_t fits;
    int64_t overlaps;
};

static struct trial try_layout(const struct hprof_layout *layout, const samples *all)
{
    struct trial trial = {0};
    for (size_t i = 1; i < all->count; i++) {
        const struct sample *sample = &all->items[i - 1];
        uint64_t elements =
            sample->length * hprof_value_size(sample->class->element, layout->reference_size);
        uint64_t size =
            align_up(hprof_least_size(layout, sample->class) + elements, layout->alignment);
        uint64_t room = all->items[i].id - sample->id;
        trial.fits += room == size;
        trial.overlaps += room < size;
    }
    return trial;
}

static int64_t score(struct trial trial)
{
    return trial.fits - OVERLAP_COST * trial.overlaps;
}

struct error *hprof_infer_layout(const struct hprof_records *records,
                                 const struct hprof_classes *classes, struct hprof_layout *layout)
{
    AUTO_VECTOR samples all = {0};
    size_t count = records->segments.count;
    size_t parts = min_u64(count, SAMPLED_SEGMENTS);
    for (size_t part = 0; part < parts; part++)
        TRY(sample_from(records, classes, part * count / parts, (part + 1) * count / parts,
                        (part + 1) * SAMPLED_OBJECTS / parts, &all));
    vector_sort_by_key(&all);
    uint64_t bits = 0;
    vector_each (sample, &all)
        bits |= sample->id;
    unsigned alignment = 1U << __builtin_ctzll(bits | LARGEST_ALIGNMENT);

    struct hprof_layout usual = layouts[records->id_size == sizeof(uint32_t)];
    usual.alignment = LEAST_ALIGNMENT;
    struct trial best = try_layout(&usual, &all);
    *layout = usual;
    array_each (each, layouts) {
        struct hprof_layout tried = *each;
        tried.alignment = (unsigned)max_u64(alignment, LEAST_ALIGNMENT);
        struct trial trial = try_layout(&tried, &all);
        // Ids that are merely evenly spaced would fit any layout whose alignment is that space.
        bool is_telling = tried.alignment < LARGEST_ALIGNMENT || all.count >= SAMPLED_OBJECTS;
        if (is_telling && score(trial) > score(best)) {
            best = trial;
            *layout = tried;
        }
    }
    if (alignment < LEAST_ALIGNMENT || score(best) < 0) {
        *layout = usual;
        layout->is_guess = true;
    }
    return NULL;
}

static bool is_enlarged(const struct hprof_class *class)
{
    for (; class; class = class->parent) {
        array_each (glob, enlarged_classes) {
            if (!class->loader && glob_match(*glob, class->descriptor))
                return true;
        }
    }
    return false;
}

// The JVM may begin each ancestor's fields at a new word, and pads what is @Contended on both
// sides.
static bool may_be_padding(const struct hprof_layout *layout, const struct hprof_class *class,
                           uint32_t size)
{
    uint32_t least = hprof_least_size(layout, class);
    uint64_t most = align_up(layout->header_size, sizeof(uint64_t));
    for (; class; class = class->parent) {
        struct hprof_extent inherited =
            class->parent ? class->parent->instance : (struct hprof_extent){0};
        most += align_up(hprof_extent_size(class->instance, layout->reference_size) -
                             hprof_extent_size(inherited, layout->reference_size),
                         sizeof(uint64_t));
    }
    uint32_t surplus = size - least;
    if (surplus >= 2 * CONTENDED_PADDING)
        surplus %= CONTENDED_PADDING;
    return least + surplus <= align_up(most, layout->alignment);
}

// Room in which no other object fits is the instance's own. More may have held a dead one, even
// after every instance, since a loop that makes those tends to make the same garbage each time.
uint32_t hprof_measure(const struct hprof_layout *layout, const struct hprof_class *class,
                       struct hprof_room room, bool is_dense)
{
    uint32_t least = hprof_least_size(layout, class);
    uint32_t surplus = room.least - least;
    if (class->element || room.least < least || surplus > MOST_HIDDEN_BYTES)
        return least;
    bool is_padded = is_dense && room.is_repeated && may_be_padding(layout, class, room.least);
    return surplus < hprof_smallest_object(layout) || is_padded || is_enlarged(class) ? room.least
                                                                                      : least;
}
