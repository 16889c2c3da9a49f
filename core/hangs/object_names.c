#include "core/hangs/object_names.h"

#include "core/heap/objects/links.h"
#include "core/heap/walk/references.h"

// Of an object's names, the one that costs least is taken.
enum {
    COST_OF_LINK = 2,
    COST_OF_GENERATED = 5, // A compiler has made the field, as it does for a closure's variables.
    COST_OF_LIBRARY_STATIC = 5,
    COST_OF_LIBRARY = 20,
    MOST_ROUNDS = 3,
    MOST_WAYS = 16, // At most so many ways go on from each wanted object in a round.
    FILTER_BITS = 14,
};

struct naming {
    const struct wanted_name *wanted;
    unsigned cost; // This is the cost of the best name so far.
    unsigned ways;
};

// A way leads from some object to a wanted one.
struct way {
    uint64_t object;
    struct naming *naming;
    const char *links;
    unsigned cost;
    const struct heap_type *last_referrer;
    struct way *next; // This is the next way from the same object.
};

struct name_search {
    struct heap *heap;
    struct census *census;
    struct arena arena;
    struct map statics;
    struct map threads;
    VECTOR(struct way *) fresh;

    // The frontier and its filter have the ways whose referrers are being looked for.
    struct map frontier;
    uint8_t filter[1 << FILTER_BITS];
    const struct heap_object *referrer;
    struct window spare;
};

static void name_search_deinit(struct name_search *search)
{
    arena_deinit(&search->arena);
    map_deinit(&search->statics);
    map_deinit(&search->threads);
    vector_deinit(&search->fresh);
    map_deinit(&search->frontier);
    window_deinit(&search->spare);
}

static uint8_t *filter_slot(struct name_search *search, uint64_t address)
{
    return &search->filter[hash_number(address) >> (sizeof(address) * CHAR_BIT - FILTER_BITS)];
}

static struct error *member_is_own(struct program *program, const char *member, bool *is_own)
{
    return frame_is_own(program, &(struct frame){.function = member, .is_managed = true}, is_own);
}

static unsigned cost_of_member(const char *class, const char *field)
{
    bool is_generated = strchr(field, '$') || strstr(class, "+<") || strstr(class, "$$");
    return is_generated ? COST_OF_GENERATED : 0;
}

static struct error *keep_static(void *context, const struct static_field *field)
{
    struct name_search *search = context;
    uint64_t object;
    if (field->per_thread || !field->value.type || field->value.type->kind != TYPE_REFERENCE ||
        error_consume(value_bits(search->heap->program->target, field->value, &object)) || !object)
        return NULL;
    char *name = ALLOCATED(arena_format(&search->arena, "%s.%s", field->owner, field->name));
    bool is_better = true;
    if (map_get(&search->statics, object))
        TRY(member_is_own(search->heap->program, name, &is_better));
    return is_better ? map_put(&search->statics, object, name) : NULL;
}

static struct error *offer(struct name_search *search, const struct way *way, const char *field,
                           unsigned cost)
{
    struct naming *naming = way->naming;
    if (way->cost + cost >= naming->cost)
        return NULL;
    naming->cost = way->cost + cost;
    *naming->wanted->name =
        ALLOCATED(arena_format(&search->census->arena, "%s%s", field, way->links));
    return NULL;
}

static struct error *add_way(struct name_search *search, const struct way *way)
{
    struct way *kept = ALLOCATED(arena_copy(&search->arena, way, 1, sizeof(*way)));
    const char *field = map_get(&search->statics, way->object);
    bool is_own = false;
    if (field) {
        TRY(member_is_own(search->heap->program, field, &is_own));
        TRY(offer(search, kept, field, is_own ? 0 : COST_OF_LIBRARY_STATIC));
    }
    return vector_push(&search->fresh, kept);
}

// This gives the class that declares the referrer's field, and says whether it is the program's
// own.
static struct error *find_declarer(struct name_search *search, uint64_t offset, const char **class,
                                   bool *is_own)
{
    struct program *program = search->heap->program;
    const struct object_shape *shape;
    struct type_origin origin = {.is_library = true};
    TRY(heap_type_name(search->heap, search->referrer->type, class));
    TRY(object_shape(search->heap, search->referrer, &shape));
    if (program_offers(program, objects.type_origin) && !shape->element)
        TRY(error_keep_fatal(program->runtime.objects.type_origin(
            program->instance, search->referrer->type, &origin)));
    *is_own = !origin.is_library;
    const struct type *type = shape->fields;
    for (unsigned depth = 0; *is_own && type && depth < DEEPEST_TYPE; depth++) {
        const struct member *member;
        TRY(type_member_at(type, offset, &member));
        if (!member || !member->is_base)
            break;
        type = member->type;
        *class = type->name;
        TRY(member_is_own(program, ALLOCATED(arena_format(&search->arena, "%s.", *class)), is_own));
    }
    return NULL;
}

// A lock of Java's keeps its state in an object of a class within its own. People see one object.
static bool is_inner_part(struct name_search *search, const struct way *way, const char *class)
{
    struct heap_object object;
    const char *type;
    return !*way->links && !error_consume(heap_read_object(search->heap, way->object, &object)) &&
           !error_consume(heap_type_name(search->heap, object.type, &type)) &&
           string_starts_with(type, class) && type[strlen(class)] == '$';
}

static struct error *follow_back(struct name_search *search, struct way *way, uint64_t offset)
{
    const char *class;
    bool is_own;
    AUTO_TEXT struct text link = {0};
    TRY(find_declarer(search, offset, &class, &is_own));
    // A thread refers to whatever it waits for, which says nothing of whose that is.
    if (!is_own && map_get(&search->threads, search->referrer->address))
        return NULL;
    TRY(object_append_link(search->heap, search->referrer, offset, &link));
    bool is_element = text_string(&link)[0] == '[';
    unsigned cost = COST_OF_LINK + cost_of_member(class, text_string(&link));
    // The innards of a collection or a lock, and the offset of a static, say less than a type does.
    unsigned roles =
        library_rule_find(search->heap->program->runtime.objects.library_rules, class)->roles;
    bool is_innards = (roles & LIBRARY_INTERNAL) && !(roles & LIBRARY_VARIABLES);
    if (!is_element && !is_innards && !search->referrer->type->is_anonymous)
        TRY(offer(search, way,
                  ALLOCATED(arena_format(&search->arena, "%s.%s", class, text_string(&link))),
                  cost + (is_own ? 0 : COST_OF_LIBRARY)));
    if (is_own || way->naming->ways++ >= MOST_WAYS)
        return NULL;
    struct way longer = {search->referrer->address, way->naming, way->links, way->cost, NULL, NULL};
    if (!is_inner_part(search, way, class)) {
        longer.cost += cost;
        longer.links = ALLOCATED(arena_format(&search->arena, "%s%s%s", is_element ? "" : ".",
                                              text_string(&link), way->links));
    }
    return add_way(search, &longer);
}

static inline struct error *match_reference(void *context, struct reference reference)
{
    struct name_search *search = context;
    if (LIKELY(!*filter_slot(search, reference.target)) || reference.kind != EDGE_STRONG)
        return NULL;
    for (struct way *way = map_get(&search->frontier, reference.target); way; way = way->next) {
        // Thousands of objects of one type may share a lock.
        if (way->last_referrer == search->referrer->type)
            continue;
        way->last_referrer = search->referrer->type;
        TRY(error_keep_fatal(follow_back(search, way, reference.offset)));
    }
    return NULL;
}

static struct error *search_batch(void *context, const struct object_batch *batch)
{
    struct name_search *search = context;
    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *bytes;
        search->referrer = &batch->objects[i];
        if (!type_has_references(search->referrer->type) ||
            error_consume(object_bytes(search->heap, search->referrer, batch->window,
                                       &search->spare, &bytes)))
            continue;
        TRY(object_each_reference(search->heap, search->referrer, bytes, match_reference, search));
    }
    return NULL;
}

// Only a way that could still lead to a better name goes on.
static struct error *advance_frontier(struct name_search *search)
{
    map_deinit(&search->frontier);
    memset(search->filter, 0, sizeof(search->filter));
    vector_each (each, &search->fresh) {
        struct way *way = *each;
        if (way->cost + COST_OF_LINK >= way->naming->cost)
            continue;
        way->naming->ways = 0;
        way->next = map_get(&search->frontier, way->object);
        *filter_slot(search, way->object) = true;
        TRY(map_put(&search->frontier, way->object, way));
    }
    search->fresh.count = 0;
    return NULL;
}

struct error *heap_name_objects(struct heap *heap, struct census *census,
                                const wanted_names *wanted)
{
    if (wanted->count == 0)
        return NULL;
    CLEANUP(name_search_deinit) struct name_search search = {.heap = heap, .census = census};
    struct partial unnamed = {0};
    TRY(error_keep_fatal(
        program_call(heap->program, "statics", objects.statics, keep_static, &search, &unnamed)));
    vector_each (thread, &census->all) {
        if ((*thread)->managed.object)
            TRY(map_put(&search.threads, (*thread)->managed.object, *thread));
    }
    vector_each (each, wanted) {
        struct naming *naming = ALLOCATED(arena_new(&search.arena, struct naming, 1));
        *naming = (struct naming){.wanted = each, .cost = UINT_MAX};
        TRY(add_way(&search, &(struct way){.object = each->object, .naming = naming, .links = ""}));
    }
    struct heap_walk walk = {
        .label = "finding fields", .visit = search_batch, .context = &search, .in_order = true};
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        TRY(advance_frontier(&search));
        if (search.frontier.count > 0)
            TRY(heap_walk_again(heap, &walk));
    }
    return NULL;
}
