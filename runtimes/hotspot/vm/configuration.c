#include "runtimes/hotspot/vm/configuration.h"

#include "runtimes/hotspot/vm/flags.h"

enum {
    LARGEST_ALIGNMENT = 256,
    LARGEST_SHIFT = 32,
    FIRST_WITHOUT_SHARED_EDEN = 20,
    FIRST_ALWAYS_GENERATIONAL_Z = 24,
};

static const struct {
    const char *flag;
    const char *name;
} collectors[COLLECTOR_COUNT] = {
    [COLLECTOR_G1] = {"UseG1GC", "G1"},
    [COLLECTOR_PARALLEL] = {"UseParallelGC", "Parallel"},
    [COLLECTOR_SERIAL] = {"UseSerialGC", "Serial"},
    [COLLECTOR_Z] = {"UseZGC", "ZGC"},
    [COLLECTOR_SHENANDOAH] = {"UseShenandoahGC", "Shenandoah"},
    [COLLECTOR_EPSILON] = {"UseEpsilonGC", "Epsilon"},
    [COLLECTOR_PARNEW] = {"UseParNewGC", "ParNew"},
    [COLLECTOR_CMS] = {"UseConcMarkSweepGC", "CMS"},
};

const char *collector_name(enum jvm_collector collector)
{
    return collectors[collector].name;
}

// A flag that this version does not have is off, but JDK 27 always compresses class pointers.
struct choices {
    struct hotspot *jvm;
    uint64_t narrow_references;
    uint64_t narrow_classes;
    uint64_t compact_headers;
    uint64_t alignment;
    bool z_has_generations;
    bool shenandoah_has_generations;
};

static struct error *note_choice(void *context, const struct named_cell *flag)
{
    struct choices *choices = context;
    if (string_equal(flag->name, "UseCompressedOops"))
        choices->narrow_references = flag->cell.bits;
    else if (string_equal(flag->name, "UseCompressedClassPointers"))
        choices->narrow_classes = flag->cell.bits;
    else if (string_equal(flag->name, "UseCompactObjectHeaders"))
        choices->compact_headers = flag->cell.bits;
    else if (string_equal(flag->name, "ObjectAlignmentInBytes"))
        choices->alignment = flag->cell.bits;
    else if (string_equal(flag->name, "UseTLAB"))
        choices->jvm->shares_eden =
            !flag->cell.bits && choices->jvm->version < FIRST_WITHOUT_SHARED_EDEN;
    else if (string_equal(flag->name, "UseBiasedLocking"))
        choices->jvm->biases_locks = flag->cell.bits;
    else if (string_equal(flag->name, "ZGenerational"))
        choices->z_has_generations = flag->cell.bits;
    else if (string_equal(flag->name, "ShenandoahGCMode") && flag->cell.kind == CELL_TEXT)
        choices->shenandoah_has_generations = string_equal(flag->cell.text, "generational");
    // CMS sets ParNew's flag too.
    for (enum jvm_collector each = choices->jvm->collector + 1; each < COLLECTOR_COUNT; each++) {
        if (flag->cell.bits && string_equal(flag->name, collectors[each].flag))
            choices->jvm->collector = each;
    }
    return NULL;
}

static struct error *unexpected(const char *what)
{
    return error_create(
        ERROR_CORRUPT,
        "the JVM's %s is absurd; the dump is damaged, or of a JVM that coredig does not know",
        what);
}

static struct error *read_shift(struct hotspot *jvm, size_t row, unsigned *shift)
{
    uint64_t bits;
    TRY(layout_read(&jvm->layout, row, 0, sizeof(int32_t), &bits));
    *shift = (unsigned)bits;
    return bits <= LARGEST_SHIFT ? NULL : unexpected("shift for compressed pointers");
}

static struct error *choose_header(struct hotspot *jvm, const struct choices *choices)
{
    struct object_format *format = &jvm->format;
    uint64_t drop = 0;
    format->class_mask = UINT64_MAX;
    if (choices->narrow_classes) {
        TRY(layout_read_word(&jvm->layout, JVM_CLASS_BASE, 0, &format->class_base));
        TRY(read_shift(jvm, JVM_CLASS_SHIFT, &format->class_shift));
        format->class_mask = UINT32_MAX;
    }
    // A compact header has the class in its mark word, and any other has it after that.
    if (choices->compact_headers)
        TRY(layout_get(&jvm->layout, JVM_MARK_CLASS_SHIFT, &drop));
    if (drop >= sizeof(uint64_t) * CHAR_BIT)
        return unexpected("mark word");
    format->class_drop = (unsigned)drop;
    format->class_offset = choices->compact_headers ? 0 : sizeof(uint64_t);
    format->header_size = format->class_offset + (unsigned)sizeof(uint64_t);
    format->length_offset = format->header_size;
    if (choices->narrow_classes && !choices->compact_headers)
        format->length_offset -= (unsigned)sizeof(uint32_t);
    return NULL;
}

struct error *configuration_read(struct hotspot *jvm)
{
    struct object_format *format = &jvm->format;
    struct choices choices = {.jvm = jvm,
                              .narrow_classes = true,
                              .z_has_generations = jvm->version >= FIRST_ALWAYS_GENERATIONAL_Z};
    uint64_t offset;
    TRY(flags_each(jvm, note_choice, &choices));
    if (jvm->traits.has_sparse_flags && jvm->collector == COLLECTOR_UNKNOWN)
        jvm->collector = COLLECTOR_SERIAL;
    jvm->shares_eden |= jvm->traits.falls_back_to_eden && jvm->collector != COLLECTOR_G1;
    jvm->has_young_cycles = jvm->collector == COLLECTOR_Z ? choices.z_has_generations
                                                          : choices.shenandoah_has_generations;
    if (choices.alignment < sizeof(uint64_t) || choices.alignment > LARGEST_ALIGNMENT ||
        __builtin_popcountll(choices.alignment) != 1)
        return unexpected("alignment of objects");
    format->alignment = (unsigned)choices.alignment;
    format->references = type_object.encoding;
    if (choices.narrow_references) {
        format->references.size = sizeof(uint32_t);
        TRY(layout_read_word(&jvm->layout, JVM_REFERENCE_BASE, 0, &format->references.base));
        TRY(read_shift(jvm, JVM_REFERENCE_SHIFT, &format->references.shift));
    }
    TRY(layout_read(&jvm->layout, JVM_MIRROR_SIZE_OFFSET, 0, sizeof(uint16_t), &offset));
    format->mirror_size_offset = (unsigned)offset;
    return choose_header(jvm, &choices);
}
