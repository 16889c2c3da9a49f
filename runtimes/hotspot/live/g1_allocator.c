#include "runtimes/hotspot/live/g1_allocator.h"

#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/tracers.h"
#include "runtimes/hotspot/live/rows.h"

enum {
    LARGEST_HEAP_OBJECT = 4096,
    MOST_NODES = 1024,
};

// An allocator points to a MutatorAllocRegion for each node of memory, or has just one in itself.
static struct error *find_nodes(struct hotspot *jvm, uint64_t allocator, uint64_t *nodes)
{
    if (!jvm->traits.has_one_mutator_region)
        return layout_read_word(&jvm->layout, JVM_G1_NODES, allocator, nodes);
    TRY(layout_get(&jvm->layout, JVM_G1_NODES, nodes));
    *nodes += allocator;
    return NULL;
}

static bool is_allocator(struct hotspot *jvm, uint64_t heap, uint64_t address)
{
    uint64_t owner;
    uint64_t nodes;
    const char *class;
    return !error_consume(layout_read_word(&jvm->layout, JVM_G1_ALLOCATOR_HEAP, address, &owner)) &&
           owner == heap && !error_consume(find_nodes(jvm, address, &nodes)) &&
           !error_consume(native_class_of(jvm, nodes, &class)) &&
           string_equal(class, "MutatorAllocRegion");
}

static struct error *unknown_way(void)
{
    return error_create(ERROR_NOT_FOUND, "this JVM keeps G1's allocator in an unknown way");
}

static struct error *find_allocator(struct hotspot *jvm, uint64_t *allocator)
{
    uint64_t heap;
    uint64_t offset;
    TRY(layout_read_word(&jvm->layout, JVM_HEAP, 0, &heap));
    if (!error_consume(layout_get(&jvm->layout, JVM_G1_ALLOCATOR, &offset)))
        return target_read_word(jvm->target, heap + offset, allocator);
    for (offset = 0; offset < LARGEST_HEAP_OBJECT; offset += sizeof(*allocator)) {
        TRY(target_read_word(jvm->target, heap + offset, allocator));
        if (is_allocator(jvm, heap, *allocator)) {
            layout_set(&jvm->layout, JVM_G1_ALLOCATOR, offset, SOURCE_SEARCH);
            return NULL;
        }
    }
    return unknown_way();
}

// Where there is no region, the row has 0, or a dummy that looks full.
static struct error *add_region(struct hotspot *jvm, size_t row, uint64_t node, uint64_t *used)
{
    uint64_t region;
    uint64_t dummy;
    uint64_t bottom;
    uint64_t top;
    uint64_t end;
    TRY(layout_read_word(&jvm->layout, row, node, &region));
    TRY(layout_read_word(&jvm->layout, JVM_G1_DUMMY_REGION, 0, &dummy));
    if (!region || region == dummy)
        return NULL;
    TRY(layout_read_word(&jvm->layout, JVM_G1_BOTTOM, region, &bottom));
    TRY(layout_read_word(&jvm->layout, JVM_G1_TOP, region, &top));
    TRY(layout_read_word(&jvm->layout, JVM_G1_END, region, &end));
    *used += top - bottom;
    return bottom <= top && top <= end ? NULL : unknown_way();
}

// JDK 8 retains no region.
static struct error *add_node(struct hotspot *jvm, uint64_t node, uint64_t *used)
{
    TRY(add_region(jvm, JVM_G1_NODE_REGION, node, used));
    return jvm_has_row(jvm, JVM_G1_NODE_RETAINED)
               ? add_region(jvm, JVM_G1_NODE_RETAINED, node, used)
               : NULL;
}

struct error *g1_allocator_measure(struct hotspot *jvm, uint64_t *used)
{
    uint64_t allocator;
    uint64_t count;
    uint64_t nodes;
    uint64_t size;
    *used = 0;
    TRY(find_allocator(jvm, &allocator));
    TRY(find_nodes(jvm, allocator, &nodes));
    if (jvm->traits.has_one_mutator_region)
        return add_node(jvm, nodes, used);
    TRY(layout_read_word(&jvm->layout, JVM_G1_NODE_COUNT, allocator, &count));
    TRY(layout_get(&jvm->layout, JVM_G1_NODE_SIZE, &size));
    if (count > MOST_NODES)
        return unknown_way();
    for (uint64_t node = nodes; node < nodes + count * size; node += size)
        TRY(add_node(jvm, node, used));
    return NULL;
}
