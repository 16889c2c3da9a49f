#include "runtimes/hotspot/hprof/objects.h"

#include "runtimes/hotspot/heap/fillers.h"
#include "runtimes/hotspot/hprof/class_fields.h"
#include "runtimes/hotspot/hprof/reader.h"

struct error *dump_map_heap(void *instance, struct heap_map *map)
{
    struct heap_dump *dump = instance;
    map->source = OBJECTS_INDEXED;
    map->omission = dump->index.omission;
    map->alignment = dump->index.layout.alignment;
    map->header_size = IMAGE_HEADER_SIZE;
    map->references = dump->index.references;
    map->dependent_link = "(class loader's data)";
    map->filler_note = dump->assumption;
    vector_each (range, &dump->image.regions)
        TRY(vector_push(&map->regions, (struct heap_region){.start = range->start,
                                                            .end = range->end,
                                                            .generation = UNKNOWN_GENERATION}));
    // A file that was cut off has lost other roots too, and every result says so.
    return is_partial(&map->omission) ? NULL
                                      : dump_describe_unlisted_roots(dump, &map->unlisted_roots);
}

// A Reference does not keep its referent alive, nor the next one that the collector has found.
static struct error *describe_instance(const struct heap_dump *dump,
                                       const struct hprof_class *class, struct arena *arena,
                                       struct heap_type *type)
{
    const struct hprof_class *reference = dump_boot_class(dump, "java/lang/ref/Reference");
    const struct hprof_class *soft = dump_boot_class(dump, "java/lang/ref/SoftReference");
    struct reference_run *runs =
        ALLOCATED(arena_new(arena, struct reference_run, class->instance.references));
    size_t count = 0;
    for (bool is_soft = false; class; class = class->parent) {
        is_soft |= class == soft;
        vector_each (field, &class->fields) {
            bool is_referent = class == reference && string_equal(field->name, "referent");
            if (field->code != HPROF_REFERENCE || (is_referent && !is_soft) ||
                (class == reference && string_equal(field->name, "discovered")))
                continue;
            struct reference_run run = {field->offset, 1, is_referent ? EDGE_SOFT : EDGE_STRONG};
            struct reference_run *last = count ? &runs[count - 1] : NULL;
            if (last && last->kind == run.kind &&
                last->offset + last->count * dump->index.references.size == run.offset)
                last->count++;
            else
                runs[count++] = run;
        }
    }
    type->fields = (struct reference_runs){runs, count};
    return NULL;
}

struct error *dump_describe_type(void *instance, struct arena *arena, struct heap_type *type)
{
    static const struct reference_run element = {0, 1, EDGE_STRONG};
    struct heap_dump *dump = instance;
    const struct hprof_class *class;
    struct java_class *named;
    TRY(dump_find_class(dump, type->id, &class));
    TRY(class_find(&dump->jvm, type->id, &named));
    type->base_size = class->size;
    type->is_free = is_filler_class(named);
    type->orphans = dump_judge_orphans(class);
    type->owner = dump_class_keeper(dump, class) ? class->address : 0;
    if (string_equal(named->name, STACK_CHUNK_CLASS))
        type->dependent_link = "(local variable)";
    if (!class->element)
        return describe_instance(dump, class, arena, type);
    type->first_element = class->size;
    type->element_size = hprof_value_size(class->element, dump->index.references.size);
    type->length_offset = IMAGE_LENGTH_OFFSET;
    if (class->element == HPROF_REFERENCE)
        type->elements = (struct reference_runs){&element, 1};
    return NULL;
}

static inline bool step(const struct hprof_index *index, const struct type_cache *types,
                        struct scan_lane *lane)
{
    if (lane->next >= lane->readable)
        return false;
    uint32_t word = load_u32(lane->bytes);
    uint64_t number = zero_extend(word, IMAGE_NUMBER_BITS);
    bool is_class = number > 0 && number < index->classes.all.count;
    const struct type_slot *slot =
        scan_find_type(types, lane, is_class ? index->classes.all.items[number]->address : 0);
    if (!slot)
        return false;
    uint64_t extra = max_u64(slot->element_size, 1) * load_u32(lane->bytes + IMAGE_LENGTH_OFFSET);
    if (!scan_take_object(lane, slot, align_up(slot->base_size + extra, index->layout.alignment)))
        return false;
    uint64_t gap =
        min_u64((uint64_t)(word >> IMAGE_NUMBER_BITS) * IMAGE_GAP_UNIT, lane->end - lane->next);
    lane->next += gap;
    lane->bytes += gap;
    return true;
}

void dump_scan(void *instance, const struct type_cache *types, struct scan_lane *lanes,
               size_t lane_count, size_t limit)
{
    const struct heap_dump *dump = instance;
    for (size_t round = 0; round < limit; round++) {
        for (struct scan_lane *lane = lanes; lane < lanes + lane_count; lane++) {
            if (UNLIKELY(!step(&dump->index, types, lane)))
                return;
        }
    }
}

struct error *dump_count_objects(void *instance, count_visitor *visit, void *context)
{
    const struct heap_dump *dump = instance;
    hprof_each_class (class, &dump->index.classes) {
        if (class->count > 0)
            TRY(visit(context, class->address, class->count, class->bytes));
    }
    return NULL;
}
