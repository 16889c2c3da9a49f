#include "runtimes/hotspot/heap/objects.h"

#include <inttypes.h>

#include "runtimes/hotspot/heap/fillers.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/virtual/chunk_roots.h"
#include "runtimes/hotspot/vm/fields.h"

enum {
    NEEDS_SLOW_ALLOCATION = 1, // This is a flag in an instance's size.
    LARGEST_ELEMENT_SHIFT = 3,
    ARRAY_OF_REFERENCES = 0x80,
    MOST_MAPS = 1 << 16,
    REFERENCE_RUNS = 3,
};

// A class's layout holds this when it is negative.
struct array_layout {
    uint8_t element_shift;
    uint8_t element_type;
    uint8_t header_size;
    uint8_t tag;
};

// This is an OopMapBlock. A class's blocks come after its two tables of methods.
struct reference_map {
    uint32_t offset;
    uint32_t count;
};

static struct error *malformed(const struct heap_type *type)
{
    return error_create(ERROR_CORRUPT, "the class at 0x%" PRIx64 " is malformed", type->id);
}

// A Reference's maps leave out its referent, and its link in the collector's lists. Only a
// SoftReference's referent keeps anything alive, but a trace has to find the others too.
static struct error *add_reference_runs(struct hotspot *jvm, uint64_t address,
                                        struct reference_run *runs, uint64_t *count)
{
    bool is_soft = false;
    struct java_class *class = NULL;
    for (unsigned depth = 0;; depth++) {
        if (!address || depth == DEEPEST_TYPE)
            return NULL;
        TRY(class_find(jvm, address, &class));
        if (string_equal(class->name, "java.lang.ref.Reference"))
            break;
        is_soft = string_equal(class->name, "java.lang.ref.SoftReference");
        TRY(class_follow(jvm, address, LINK_PARENT, &address));
    }
    TRY(class_load_fields(jvm, class));
    uint64_t most = *count + REFERENCE_RUNS;
    for (size_t i = 0; i < class->field_count && *count < most; i++) {
        const struct java_field *field = &class->fields[i];
        bool is_referent = string_equal(field->name, "referent");
        if (is_referent && is_soft)
            runs[(*count)++] = (struct reference_run){field->offset, 1, EDGE_SOFT};
        else if (jvm->traits.maps_omit_next && string_equal(field->name, "next"))
            runs[(*count)++] = (struct reference_run){field->offset, 1, EDGE_STRONG};
        else if (jvm->format.references.resolver &&
                 (is_referent || string_equal(field->name, "discovered")))
            runs[(*count)++] = (struct reference_run){field->offset, 1, EDGE_WEAK};
    }
    return NULL;
}

static struct error *describe_instance(struct hotspot *jvm, struct arena *arena,
                                       struct heap_type *type)
{
    struct layout *layout = &jvm->layout;
    uint64_t maps;
    uint64_t virtuals;
    uint64_t interfaces;
    uint64_t count;
    TRY(layout_get(layout, JVM_CLASS_SIZE, &maps));
    TRY(layout_read(layout, JVM_CLASS_VTABLE_LENGTH, type->id, sizeof(int32_t), &virtuals));
    TRY(layout_read(layout, JVM_CLASS_ITABLE_LENGTH, type->id, sizeof(int32_t), &interfaces));
    TRY(layout_read(layout, JVM_CLASS_MAP_COUNT, type->id, sizeof(int32_t), &count));
    if (count > MOST_MAPS || type->base_size < jvm->format.header_size)
        return malformed(type);
    maps += type->id + (virtuals + interfaces) * sizeof(uint64_t);
    struct reference_run *runs =
        ALLOCATED(arena_new(arena, struct reference_run, count + REFERENCE_RUNS));
    for (uint64_t i = 0; i < count; i++) {
        struct reference_map map;
        TRY(target_read(jvm->target, maps + i * sizeof(map), sizeof(map), &map));
        runs[i] = (struct reference_run){map.offset, map.count, EDGE_STRONG};
    }
    TRY(add_reference_runs(jvm, type->id, runs, &count));
    type->fields = (struct reference_runs){runs, count};
    return NULL;
}

static struct error *describe_array(const struct hotspot *jvm, int32_t bits, struct heap_type *type)
{
    static const struct reference_run element = {0, 1, EDGE_STRONG};
    struct array_layout array;
    memcpy(&array, &bits, sizeof(array));
    if (array.element_shift > LARGEST_ELEMENT_SHIFT ||
        array.header_size < jvm->format.length_offset + sizeof(uint32_t))
        return malformed(type);
    type->base_size = type->first_element = array.header_size;
    type->element_size = 1U << array.element_shift;
    type->length_offset = jvm->format.length_offset;
    if (array.tag != ARRAY_OF_REFERENCES)
        return NULL;
    type->elements = (struct reference_runs){&element, 1};
    return type->element_size == jvm->format.references.size ? NULL : malformed(type);
}

struct error *array_size(struct hotspot *jvm, uint64_t address, uint64_t *size)
{
    const struct object_format *format = &jvm->format;
    uint64_t word;
    struct java_class *class;
    TRY(target_read_word(jvm->target, address + format->class_offset, &word));
    struct heap_type type = {.id = decode_class(format, word)};
    TRY(class_find(jvm, type.id, &class));
    if (class->layout >= 0)
        return error_create(ERROR_NOT_FOUND, "%s is no array", class->name);
    TRY(describe_array(jvm, class->layout, &type));
    TRY(target_read_unsigned(jvm->target, address + type.length_offset, sizeof(uint32_t), &word));
    *size = align_up(type.base_size + word * type.element_size, format->alignment);
    return NULL;
}

// An object keeps its class loaded, which matters only if that can be unloaded.
static struct error *find_owner(struct hotspot *jvm, struct heap_type *type)
{
    uint64_t loader;
    uint64_t keeper = 0;
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_LOADER, type->id, &loader));
    if (loader)
        TRY(loader_keeper(jvm, loader, &keeper));
    return keeper ? class_follow(jvm, type->id, LINK_MIRROR, &type->owner) : NULL;
}

// No scan meets a chunk before its class has been described.
static struct error *note_chunk_class(struct hotspot *jvm, struct java_class *class)
{
    TRY(class_load_fields(jvm, class));
    for (size_t i = 0; !jvm->chunk_class && i < class->field_count; i++) {
        if (string_equal(class->fields[i].name, "size")) {
            jvm->chunk_size_offset = class->fields[i].offset;
            __atomic_store_n(&jvm->chunk_class, class->address, __ATOMIC_RELAXED);
        }
    }
    return NULL;
}

struct error *objects_describe_type(void *instance, struct arena *arena, struct heap_type *type)
{
    struct hotspot *jvm = instance;
    struct java_class *class;
    TRY(class_find(jvm, type->id, &class));
    TRY(find_owner(jvm, type));
    type->is_free = is_filler_class(class);
    int32_t layout = class->layout;
    if (layout < 0)
        return describe_array(jvm, layout, type);
    type->base_size = (uint32_t)layout & ~(uint32_t)NEEDS_SLOW_ALLOCATION;
    if (string_equal(class->name, "jdk.internal.vm.StackChunk")) {
        type->dependent_link =
            chunks_have_maps(jvm) ? "(local variable)" : "(possibly a local variable)";
        type->has_unlisted_references = true;
        TRY(note_chunk_class(jvm, class));
    }
    type->is_irregular = type->id == jvm->mirror_class || type->id == jvm->chunk_class;
    return describe_instance(jvm, arena, type);
}

// A count may lie beyond the part of an object that the lane is sure to have. One that cannot be
// read is too large for any region.
static inline uint64_t read_count(const struct hotspot *jvm, const struct scan_lane *lane,
                                  unsigned offset)
{
    uint64_t end = lane->next + offset + sizeof(uint32_t);
    if (LIKELY(end < lane->readable + jvm->format.header_size))
        return load_u32(lane->bytes + offset);
    uint64_t count;
    return error_consume(
               target_read_unsigned(jvm->target, lane->next + offset, sizeof(uint32_t), &count))
               ? UINT64_MAX >> 8
               : count;
}

// A stack is followed by a bit for each place in it that could hold a reference.
static inline uint64_t chunk_extra_size(const struct object_format *format, uint64_t words)
{
    uint64_t bytes = words * sizeof(uint64_t);
    return bytes + align_up(bytes / format->references.size, 64) / CHAR_BIT;
}

// The result is the size of any object, before it is aligned.
static uint64_t measure(const struct hotspot *jvm, const struct scan_lane *lane,
                        const struct type_slot *slot)
{
    const struct object_format *format = &jvm->format;
    // A java.lang.Class also holds its class's static fields.
    if (slot->id == jvm->mirror_class)
        return read_count(jvm, lane, format->mirror_size_offset) * sizeof(uint64_t);
    if (slot->id == __atomic_load_n(&jvm->chunk_class, __ATOMIC_RELAXED))
        return slot->base_size +
               chunk_extra_size(format, read_count(jvm, lane, jvm->chunk_size_offset));
    if (slot->element_size == 0)
        return slot->base_size;
    return slot->base_size + slot->element_size * read_count(jvm, lane, format->length_offset);
}

uint64_t objects_measure(const struct hotspot *jvm, const struct scan_lane *lane,
                         const struct heap_type *type)
{
    struct type_slot slot = {type->id, type->base_size, type->element_size, NULL, 0};
    return align_up(measure(jvm, lane, &slot), jvm->format.alignment);
}

static bool step(const struct hotspot *jvm, const struct type_cache *types, struct scan_lane *lane)
{
    const struct object_format *format = &jvm->format;
    scan_skip_unmarked(lane, format->alignment);
    if (lane->next >= lane->readable)
        return false;
    uint64_t id = decode_class(format, load_u64(lane->bytes + format->class_offset));
    const struct type_slot *slot = scan_find_type(types, lane, id);
    if (!slot)
        return false;
    uint64_t size = align_up(measure(jvm, lane, slot), format->alignment);
    return scan_take_object(lane, slot, size < slot->base_size ? UINT64_MAX : size);
}

// This says whether nothing is to be skipped, and the place of an array's length can be read too.
// Testing the one mark is a branch, so the processor need not wait for it, as it must for a search.
static inline bool has_plain_header(const struct scan_lane *lane, unsigned alignment_shift)
{
    uint64_t bit = (lane->next - lane->marked_from) >> alignment_shift;
    return (lane->next >= lane->marked_until ||
            lane->marks[bit / CHAR_BIT] >> bit % CHAR_BIT & 1) &&
           lane->next + sizeof(uint64_t) < lane->readable;
}

// This steps over an ordinary object or array. Multiplying by an element size of 0 is quicker than
// a branch.
static inline bool step_quickly(const struct object_format *format, const struct type_cache *types,
                                struct scan_lane *lane, uint64_t id)
{
    const struct type_slot *slot = scan_find_type(types, lane, id);
    if (UNLIKELY(!slot))
        return false;
    uint64_t elements =
        (uint64_t)slot->element_size * load_u32(lane->bytes + format->length_offset);
    return scan_take_object(lane, slot, align_up(slot->base_size + elements, format->alignment));
}

void objects_scan(void *instance, const struct type_cache *types, struct scan_lane *lanes,
                  size_t lane_count, size_t limit)
{
    // No store to a lane can change these copies, so they can stay in registers.
    const struct hotspot *jvm = instance;
    const struct type_cache cache = *types;
    const struct object_format format = jvm->format;
    const unsigned alignment_shift = (unsigned)__builtin_ctz(format.alignment);
    const uint64_t mirror_class = jvm->mirror_class;
    const uint64_t chunk_class = __atomic_load_n(&jvm->chunk_class, __ATOMIC_RELAXED);
    for (size_t round = 0; round < limit; round++) {
        for (struct scan_lane *lane = lanes; lane < lanes + lane_count; lane++) {
            bool is_plain = has_plain_header(lane, alignment_shift);
            uint64_t id =
                is_plain ? decode_class(&format, load_u64(lane->bytes + format.class_offset)) : 0;
            bool moved = LIKELY(is_plain && id != mirror_class && id != chunk_class)
                             ? step_quickly(&format, &cache, lane, id)
                             : step(jvm, types, lane);
            if (UNLIKELY(!moved))
                return;
        }
    }
}
