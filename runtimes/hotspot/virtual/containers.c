#include "runtimes/hotspot/virtual/containers.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/virtual/running.h"
#include "runtimes/hotspot/virtual/threads.h"
#include "runtimes/hotspot/vm/threads.h"

#define CONTAINERS "jdk.internal.vm.ThreadContainers"
#define GOLDEN_RATIO 0.6180339887498949

enum {
    MOST_SLOTS = 1 << 14, // No more of a table is read in one round.
    LONGEST_CHAIN = 64,
    MOST_CELLS = 1024,
    MOST_DRAWN = 4096,
    WANTED_CONTAINERS = 32,
};

enum container_class {
    CLASS_VIRTUAL_THREAD,
    CLASS_CONTAINERS,
    CLASS_TRACKING_ROOT,
    CLASS_COUNTING_ROOT,
    CLASS_FLOCK,
    CLASS_COUNT,
};

static const char *const class_names[CLASS_COUNT] = {
    VIRTUAL_THREAD_CLASS,
    CONTAINERS,
    CONTAINERS "$RootContainer$TrackingRootContainer",
    CONTAINERS "$RootContainer$CountingRootContainer",
    "jdk.internal.misc.ThreadFlock",
};

struct container_classes {
    uint64_t addresses[CLASS_COUNT]; // Each is 0 until its class has been loaded.
    uint64_t newest;                 // The boot loader's classes have been searched from this one.
};

struct draw {
    struct hotspot *jvm;
    struct parked_survey *survey;
    uint64_t turn;
};

// The boot loader puts each new class at the front of its list.
static struct error *find_classes(struct hotspot *jvm)
{
    if (!jvm->container_classes)
        jvm->container_classes = ALLOCATED(arena_new(&jvm->arena, struct container_classes, 1));
    struct container_classes *classes = jvm->container_classes;
    struct list_guard guard = {.items = "classes"};
    uint64_t newest;
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_LOADER, jvm->object_class, &newest));
    TRY(layout_read_word(&jvm->layout, JVM_LOADER_CLASSES, newest, &newest));
    for (uint64_t address = newest; address && address != classes->newest;) {
        struct java_class *class = NULL;
        TRY(list_guard_step(&guard, address));
        // A class is listed a moment before it is whole, and is then looked at again.
        if (error_consume(class_find(jvm, address, &class)) && address == newest)
            newest = classes->newest;
        for (size_t i = 0; class && i < CLASS_COUNT; i++) {
            if (string_equal(class->name, class_names[i]))
                classes->addresses[i] = address;
        }
        TRY(layout_read_word(&jvm->layout, JVM_CLASS_NEXT, address, &address));
    }
    classes->newest = newest;
    return NULL;
}

static struct error *read_elements(struct hotspot *jvm, uint64_t first, uint64_t count,
                                   struct window *window)
{
    return count ? target_span(jvm->target, first, count * jvm->format.references.size, window)
                 : NULL;
}

static uint64_t element_at(const struct hotspot *jvm, const struct window *window, uint64_t index)
{
    size_t size = jvm->format.references.size;
    const uint8_t *bytes = window->bytes.data + index * size;
    return reference_decode(jvm->format.references,
                            size == sizeof(uint64_t) ? load_u64(bytes) : load_u32(bytes));
}

// A concurrent count is a base, and cells that threads add to when they collide.
static struct error *read_count(struct hotspot *jvm, uint64_t object, const char *base,
                                const char *cells, uint64_t *count)
{
    AUTO_WINDOW struct window window = {0};
    uint64_t array;
    uint64_t length = 0;
    TRY(running_field(jvm, object, base, count));
    TRY(running_field(jvm, object, cells, &array));
    if (array)
        TRY(running_array(jvm, array, &array, &length));
    length = min_u64(length, MOST_CELLS);
    TRY(read_elements(jvm, array, length, &window));
    for (uint64_t i = 0; i < length; i++) {
        uint64_t value = 0;
        if (element_at(jvm, &window, i))
            TRY(running_field(jvm, element_at(jvm, &window, i), "value", &value));
        *count += value;
    }
    *count = (int64_t)*count > 0 ? *count : 0;
    return NULL;
}

static struct error *count_set(struct hotspot *jvm, uint64_t set, uint64_t *count)
{
    TRY(running_field(jvm, set, "map", &set));
    return read_count(jvm, set, "baseCount", "counterCells", count);
}

// A table that is growing has forwarding nodes, whose keys are elsewhere. A long chain becomes a
// tree, which keeps the chain too.
static struct error *draw_chain(struct hotspot *jvm, uint64_t node, double weight,
                                drawn_objects *keys)
{
    for (size_t length = 0; node && length < LONGEST_CHAIN && keys->count < MOST_DRAWN; length++) {
        uint64_t key;
        TRY(running_field(jvm, node, "key", &key));
        if (key)
            TRY(vector_push(keys, ((struct drawn_object){key, weight})));
        TRY(key ? running_field(jvm, node, "next", &node)
                : running_field(jvm, node, "first", &node));
    }
    return NULL;
}

// These fractions spread evenly from round to round, so that a few rounds cover a whole table.
static double next_fraction(struct draw *draw)
{
    double start = (double)(hash_number(++draw->turn) >> 32) / (double)UINT32_MAX;
    double sum = start + (double)(draw->survey->round % UINT32_MAX) * GOLDEN_RATIO;
    return sum - (double)(uint64_t)sum;
}

// Keys lie in a table at random, so a run of its slots is a fair sample. Each key has the same
// chance.
static struct error *draw_set(struct draw *draw, struct drawn_object set, double chance,
                              drawn_objects *keys)
{
    struct hotspot *jvm = draw->jvm;
    AUTO_WINDOW struct window window = {0};
    uint64_t table;
    uint64_t length = 0;
    TRY(running_field(jvm, set.address, "map", &table));
    TRY(running_field(jvm, table, "table", &table));
    if (table)
        TRY(running_array(jvm, table, &table, &length));
    if (length == 0)
        return NULL;
    double slots = (chance < 1 ? chance : 1) * (double)length;
    slots = slots < MOST_SLOTS ? slots : MOST_SLOTS;
    // The run has the slots whose beginnings lie within it, so its length need not be whole.
    double from = next_fraction(draw) * (double)length;
    uint64_t end = (uint64_t)(from + slots) + 1;
    for (uint64_t slot = (uint64_t)from + 1; slot < end;) {
        uint64_t count = min_u64(end - slot, length - slot % length);
        TRY(read_elements(jvm, table + slot % length * jvm->format.references.size, count,
                          &window));
        for (uint64_t i = 0; i < count; i++)
            TRY(draw_chain(jvm, element_at(jvm, &window, i), set.weight * (double)length / slots,
                           keys));
        slot += count;
    }
    return NULL;
}

// An executor with a thread for each task has `threads`, and one with a pool may have the other.
static struct error *draw_registered(struct draw *draw, drawn_objects *sets)
{
    struct hotspot *jvm = draw->jvm;
    AUTO_VECTOR drawn_objects references = {0};
    struct drawn_object registry = {.weight = 1};
    uint64_t count;
    TRY(running_static(jvm, jvm->container_classes->addresses[CLASS_CONTAINERS],
                       "CONTAINER_REGISTRY", &registry.address));
    if (!registry.address)
        return NULL;
    TRY(count_set(jvm, registry.address, &count));
    TRY(draw_set(draw, registry, WANTED_CONTAINERS / (double)max_u64(count, 1), &references));
    vector_each (reference, &references) {
        uint64_t container;
        struct drawn_object set = {.weight = reference->weight};
        TRY(running_field(jvm, reference->address, "referent", &container));
        if (container && error_consume(running_field(jvm, container, "threads", &set.address)))
            TRY(error_ignore(running_field(jvm, container, "virtualThreads", &set.address),
                             ERROR_NOT_FOUND));
        if (set.address)
            TRY(vector_push(sets, set));
    }
    return NULL;
}

static struct error *find_root(struct draw *draw, drawn_objects *sets)
{
    struct hotspot *jvm = draw->jvm;
    const uint64_t *classes = jvm->container_classes->addresses;
    struct drawn_object root = {.weight = 1};
    uint64_t counter = 0;
    uint64_t count = 0;
    if (classes[CLASS_TRACKING_ROOT])
        TRY(running_static(jvm, classes[CLASS_TRACKING_ROOT], "VTHREADS", &root.address));
    if (classes[CLASS_COUNTING_ROOT])
        TRY(running_static(jvm, classes[CLASS_COUNTING_ROOT], "VTHREAD_COUNT", &counter));
    if (counter)
        TRY(read_count(jvm, counter, "base", "cells", &count));
    if (count > 0)
        draw->survey->omission = "the JVM lists only those of executors; start it with "
                                 "-Djdk.trackAllThreads=true";
    return root.address ? vector_push(sets, root) : NULL;
}

static struct error *draw_sets(struct draw *draw, const drawn_objects *sets, drawn_objects *threads)
{
    double total = 1;
    vector_each (set, sets) {
        uint64_t count;
        TRY(count_set(draw->jvm, set->address, &count));
        total += (double)count * set->weight;
    }
    vector_each (set, sets)
        TRY(draw_set(draw, *set, set->weight * (double)(draw->survey->wanted + 1) / total,
                     threads));
    return NULL;
}

// The threads of a structured scope are reached only through the thread that opened it.
static struct error *add_scopes(struct hotspot *jvm, struct drawn_object owner, drawn_objects *sets)
{
    uint64_t scope;
    TRY(running_field(jvm, owner.address, "headStackableScopes", &scope));
    for (size_t depth = 0; scope && depth < LONGEST_CHAIN; depth++) {
        struct drawn_object set = {.weight = owner.weight};
        if (!error_consume(running_field(jvm, scope, "flock", &set.address))) {
            TRY(running_field(jvm, set.address, "threads", &set.address));
            TRY(vector_push(sets, set));
        }
        TRY(running_field(jvm, scope, "previous", &scope));
    }
    return NULL;
}

static struct error *add_platform_scopes(struct hotspot *jvm, drawn_objects *sets)
{
    AUTO_VECTOR thread_records records = {0};
    TRY(java_threads_list(jvm, &records));
    vector_each (record, &records) {
        struct drawn_object owner = {.weight = 1};
        TRY(jvm_read_handle(jvm, JVM_THREAD_OBJECT, record->address, &owner.address));
        if (owner.address)
            TRY(add_scopes(jvm, owner, sets));
    }
    return NULL;
}

struct error *containers_draw_threads(struct hotspot *jvm, struct parked_survey *survey,
                                      drawn_objects *threads)
{
    struct draw draw = {.jvm = jvm, .survey = survey};
    AUTO_VECTOR drawn_objects sets = {0};
    TRY(find_classes(jvm));
    const uint64_t *classes = jvm->container_classes->addresses;
    if (!classes[CLASS_VIRTUAL_THREAD] || !classes[CLASS_CONTAINERS])
        return NULL;
    TRY(find_root(&draw, &sets));
    TRY(draw_registered(&draw, &sets));
    if (classes[CLASS_FLOCK])
        TRY(add_platform_scopes(jvm, &sets));
    for (size_t depth = 0; sets.count > 0 && depth < LONGEST_CHAIN; depth++) {
        size_t first = threads->count;
        TRY(draw_sets(&draw, &sets, threads));
        sets.count = 0;
        for (size_t i = first; classes[CLASS_FLOCK] && i < threads->count; i++) {
            // A platform thread's scopes have been added already.
            uint64_t continuation;
            if (!error_consume(running_field(jvm, threads->items[i].address, "runContinuation",
                                             &continuation)))
                TRY(add_scopes(jvm, threads->items[i], &sets));
        }
    }
    return NULL;
}
