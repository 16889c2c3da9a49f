#include "runtimes/hotspot/heap/forwarding.h"

#include "runtimes/hotspot/heap/objects.h"

enum {
    FORWARDED = 3, // Both low bits of the mark word are set.

    // Before this version G1 kept its place in a long array in the original's length, as Parallel
    // still may.
    FIRST_G1_TO_KEEP_LENGTHS = 16,
};

struct region_walk {
    struct forwardings *forwardings;
    struct hotspot *jvm;
    struct scan_lane lane;
    struct window window;
    struct window marks;
};

static void region_walk_deinit(struct region_walk *walk)
{
    window_deinit(&walk->window);
    window_deinit(&walk->marks);
}

static uint64_t resolve(const struct reference_resolver *resolver, uint64_t address)
{
    const struct forwardings *forwardings = (const struct forwardings *)resolver;
    const struct forwarding *found = vector_floor(&forwardings->all, address);
    return found && found->copy == address ? found->original : address;
}

struct error *forwardings_create(struct forwardings **result)
{
    *result = ALLOCATED(calloc(1, sizeof(**result)));
    (*result)->resolver.resolve = resolve;
    return NULL;
}

void forwardings_destroy(struct forwardings *forwardings)
{
    if (!forwardings)
        return;
    vector_deinit(&forwardings->all);
    map_deinit(&forwardings->types);
    arena_deinit(&forwardings->arena);
    free(forwardings);
}

static struct error *find_type(struct region_walk *walk, uint64_t word,
                               const struct heap_type **result)
{
    struct forwardings *forwardings = walk->forwardings;
    struct heap_type type = {.id = decode_class(&walk->jvm->format, word)};
    *result = map_get(&forwardings->types, type.id);
    if (*result)
        return NULL;
    TRY(objects_describe_type(walk->jvm, &forwardings->arena, &type));
    struct heap_type *kept = ALLOCATED(arena_copy(&forwardings->arena, &type, 1, sizeof(type)));
    *result = kept;
    return map_put(&forwardings->types, type.id, kept);
}

static struct error *load_header(struct region_walk *walk)
{
    struct scan_lane *lane = &walk->lane;
    struct window *window = &walk->window;
    unsigned size = walk->jvm->format.header_size;
    if (!window_at(window, lane->next, size))
        TRY(target_span(walk->jvm->target, lane->next,
                        max_u64(min_u64(lane->end - lane->next, MIB), size), window));
    lane->bytes = window_at(window, lane->next, size);
    lane->readable = window->address + window->bytes.size - size + 1;
    return NULL;
}

// `copy` is 0 unless the object has been copied.
static struct error *measure(struct region_walk *walk, uint64_t copy, uint64_t *size)
{
    struct hotspot *jvm = walk->jvm;
    const struct heap_type *type;
    uint64_t word = load_u64(walk->lane.bytes + jvm->format.class_offset);
    // A compact header has the class in the mark word.
    if (copy && jvm->format.class_offset == 0) {
        walk->forwardings->lacks_headers = true;
        TRY(target_read_word(jvm->target, copy, &word));
    }
    TRY(find_type(walk, word, &type));
    *size = objects_measure(jvm, &walk->lane, type);
    if (copy && type->elements.count > 0 &&
        (jvm->collector == COLLECTOR_PARALLEL || jvm->version < FIRST_G1_TO_KEEP_LENGTHS)) {
        uint64_t copied = objects_measure(jvm, &(struct scan_lane){.next = copy}, type);
        walk->forwardings->lacks_headers |= copied != *size;
        *size = copied;
    }
    return NULL;
}

static struct error *walk_region(struct region_walk *walk, const struct heap_region *region)
{
    struct scan_lane *lane = &walk->lane;
    unsigned alignment = walk->jvm->format.alignment;
    if (region->marked_until > region->start) {
        uint64_t size = (region->marked_until - region->start) / alignment / CHAR_BIT + 1;
        TRY(target_span(walk->jvm->target, region->marks, size, &walk->marks));
        lane->marked_until = region->marked_until;
        lane->marked_from = region->start;
        lane->marks = walk->marks.bytes.data;
    }
    for (scan_skip_unmarked(lane, alignment); lane->next < lane->end;
         scan_skip_unmarked(lane, alignment)) {
        uint64_t size;
        TRY(load_header(walk));
        uint64_t mark = load_u64(lane->bytes);
        uint64_t copy = mark & ~(uint64_t)FORWARDED;
        // An object for which there was no room is forwarded to itself.
        if ((mark & FORWARDED) != FORWARDED || copy == lane->next)
            copy = 0;
        TRY(measure(walk, copy, &size));
        if (size == 0 || size > lane->end - lane->next)
            break;
        if (copy)
            TRY(vector_push(&walk->forwardings->all, (struct forwarding){copy, lane->next}));
        lane->next += size;
        lane->readable = 0;
    }
    return NULL;
}

struct error *forwardings_add_region(struct forwardings *forwardings, struct hotspot *jvm,
                                     const struct heap_region *region, bool *parses)
{
    CLEANUP(region_walk_deinit)
    struct region_walk walk = {.forwardings = forwardings,
                               .jvm = jvm,
                               .lane = {.next = region->start, .end = region->end}};
    TRY(error_keep_fatal(walk_region(&walk, region)));
    *parses = walk.lane.next >= region->end;
    return NULL;
}

void forwardings_sort(struct forwardings *forwardings)
{
    vector_sort_by_key(&forwardings->all);
}

uint64_t forwardings_first_copy(const struct forwardings *forwardings, uint64_t start, uint64_t end)
{
    const struct forwarding *all = forwardings->all.items;
    size_t before = vector_count_keys_up_to(all, forwardings->all.count, sizeof(*all), start - 1);
    return before < forwardings->all.count ? min_u64(all[before].copy, end) : end;
}
