#include "runtimes/hotspot/heap/memory.h"

#include "runtimes/common/field_path.h"
#include "runtimes/common/follow.h"
#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/concurrent/collector.h"
#include "runtimes/hotspot/heap/marking.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/spaces.h"

enum {
    LARGEST_BARRIER_SET = 128,
    FIRST_WITH_MODULES = 9,
    FIRST_WITH_ONE_PARALLEL_BITMAP = 23,
    FIRST_WITH_BUFFER_CLEANER = 26,
};

struct claimant {
    struct hotspot *jvm;
    claim_visitor *visit;
    void *context;
};

static struct error *claim(const struct claimant *claimant, enum memory_owner owner,
                           const char *part, uint64_t start, uint64_t size)
{
    return claimant->visit(claimant->context,
                           &(struct memory_claim){{start, start + size}, owner, part});
}

struct memory_region {
    uint64_t start;
    uint64_t words;
};

static struct error *read_reserved(struct hotspot *jvm, struct memory_region *reserved)
{
    uint64_t heap;
    uint64_t offset;
    TRY(layout_read_word(&jvm->layout, JVM_HEAP, 0, &heap));
    TRY(layout_get(&jvm->layout, JVM_HEAP_RESERVED, &offset));
    return target_read(jvm->target, heap + offset, sizeof(*reserved), reserved);
}

struct error *memory_find_heap(struct hotspot *jvm, struct address_range *heap)
{
    struct memory_region reserved;
    TRY(read_reserved(jvm, &reserved));
    *heap =
        (struct address_range){reserved.start, reserved.start + reserved.words * sizeof(uint64_t)};
    return NULL;
}

static struct error *claim_heap(const struct claimant *claimant)
{
    struct memory_region reserved;
    TRY(read_reserved(claimant->jvm, &reserved));
    if (claimant->jvm->collector != COLLECTOR_Z)
        TRY(claim(claimant, OWNER_HEAP, NULL, reserved.start, reserved.words * sizeof(uint64_t)));
    return concurrent_claim_memory(claimant->jvm, claimant->visit, claimant->context);
}

// Generational Shenandoah has two maps of cards, whose addresses follow an ordinary table's
// members. Its set of barriers points to that table, which covers the heap.
static struct error *claim_shenandoah_cards(const struct claimant *claimant)
{
    struct hotspot *jvm = claimant->jvm;
    struct memory_region reserved;
    uint64_t barriers;
    TRY(read_reserved(jvm, &reserved));
    TRY(layout_read_word(&jvm->layout, JVM_BARRIERS, 0, &barriers));
    for (uint64_t offset = 0; offset < LARGEST_BARRIER_SET; offset += sizeof(offset)) {
        uint64_t table;
        uint64_t word;
        uint64_t size;
        TRY(target_read_word(jvm->target, barriers + offset, &table));
        if (error_consume(layout_read_word(&jvm->layout, JVM_CARD_TABLE_HEAP, table, &word)) ||
            word != reserved.start)
            continue;
        TRY(layout_read_word(&jvm->layout, JVM_CARDS_SIZE, table, &size));
        for (uint64_t i = 0; i < 2; i++) {
            TRY(layout_read_word(&jvm->layout, JVM_CARD_TABLE_SIZE, table + i * sizeof(word),
                                 &word));
            TRY(claim(claimant, OWNER_COLLECTOR, "card table", word, size));
        }
        break;
    }
    return NULL;
}

static struct error *claim_card_table(const struct claimant *claimant)
{
    struct layout *layout = &claimant->jvm->layout;
    uint64_t table;
    uint64_t cards;
    uint64_t size;
    if (claimant->jvm->collector == COLLECTOR_SHENANDOAH && claimant->jvm->has_young_cycles)
        return claim_shenandoah_cards(claimant);
    if (!spaces_are_known(claimant->jvm))
        return NULL;
    // In JDK 8 the barriers are the table.
    bool is_separate = jvm_has_row(claimant->jvm, JVM_BARRIERS_CARD_TABLE);
    TRY(layout_read_word(layout, is_separate ? JVM_BARRIERS : JVM_HEAP, 0, &table));
    TRY(layout_read_word(layout, is_separate ? JVM_BARRIERS_CARD_TABLE : JVM_HEAP_BARRIERS, table,
                         &table));
    TRY(layout_read_word(layout, JVM_CARDS, table, &cards));
    TRY(layout_read_word(layout, JVM_CARDS_SIZE, table, &size));
    return claim(claimant, OWNER_COLLECTOR, "card table", cards, size);
}

static struct error *claim_parallel_marks(const struct claimant *claimant)
{
    struct hotspot *jvm = claimant->jvm;
    struct memory_region covered;
    struct {
        uint64_t bits;
        uint64_t count;
    } bitmap;
    uint64_t offset;
    uint64_t address;
    struct memory_region reserved;
    TRY(read_reserved(jvm, &reserved));
    TRY(layout_get(&jvm->layout, JVM_PARALLEL_BITMAP, &address));
    TRY(layout_get(&jvm->layout, JVM_BITMAP_WORDS, &offset));
    TRY(target_read(jvm->target, address, sizeof(covered), &covered));
    TRY(target_read(jvm->target, address + sizeof(covered) + offset, sizeof(bitmap), &bitmap));
    if (covered.start != reserved.start || bitmap.count > reserved.words)
        return NULL;
    // The bits for the ends of objects follow those for their starts.
    uint64_t maps = jvm->version < FIRST_WITH_ONE_PARALLEL_BITMAP ? 2 : 1;
    return claim(claimant, OWNER_COLLECTOR, "mark bitmap", bitmap.bits,
                 maps * bitmap.count / CHAR_BIT);
}

static struct error *claim_marks(const struct claimant *claimant)
{
    if (claimant->jvm->collector == COLLECTOR_PARALLEL)
        return claim_parallel_marks(claimant);
    struct address_range bitmaps[MOST_BITMAPS] = {0};
    if (claimant->jvm->collector == COLLECTOR_G1)
        TRY(marking_find_bitmaps(claimant->jvm, bitmaps));
    array_each (bitmap, bitmaps)
        TRY(claim(claimant, OWNER_COLLECTOR, "mark bitmap", bitmap->start,
                  bitmap->end - bitmap->start));
    return NULL;
}

static struct error *claim_space(const struct claimant *claimant, size_t row, const char *part)
{
    struct hotspot *jvm = claimant->jvm;
    uint64_t node;
    TRY(layout_read_word(&jvm->layout, row, 0, &node));
    if (!node)
        return NULL;
    bool is_old = jvm->traits.has_space_managers;
    if (!is_old)
        TRY(layout_read_word(&jvm->layout, JVM_METASPACE_LIST, node, &node));
    TRY(layout_read_word(&jvm->layout, JVM_METASPACE_FIRST, node, &node));
    struct list_guard guard = {.items = "metaspace's blocks"};
    while (node) {
        uint64_t start;
        uint64_t size;
        TRY(list_guard_step(&guard, node));
        TRY(layout_read_word(&jvm->layout, JVM_METASPACE_BASE, node, &start));
        TRY(layout_read_word(&jvm->layout, is_old ? JVM_METASPACE_BYTES : JVM_METASPACE_WORDS, node,
                             &size));
        if (!target_find_mapping(jvm->target, start) && target_is_live(jvm->target))
            return error_create(ERROR_CORRUPT, "metaspace is not where it should be");
        TRY(claim(claimant, OWNER_TYPES, part, start, is_old ? size : size * sizeof(uint64_t)));
        TRY(layout_read_word(&jvm->layout, JVM_METASPACE_NEXT, node, &node));
    }
    return NULL;
}

// JDK 8 shares no classes unless it is told to, and its archive then counts as any other file.
static struct error *claim_shared_classes(const struct claimant *claimant)
{
    uint64_t start;
    uint64_t end;
    if (!jvm_has_row(claimant->jvm, JVM_SHARED_BASE))
        return NULL;
    TRY(layout_read_word(&claimant->jvm->layout, JVM_SHARED_BASE, 0, &start));
    TRY(layout_read_word(&claimant->jvm->layout, JVM_SHARED_TOP, 0, &end));
    return claim(claimant, OWNER_TYPES, "shared classes", start, end - start);
}

static struct error *claim_metaspace(const struct claimant *claimant)
{
    TRY(claim_shared_classes(claimant));
    TRY(claim_space(claimant, JVM_METASPACE, "metaspace"));
    return claim_space(claimant, JVM_CLASS_SPACE, "class space");
}

static struct error *claim_cleaned(const struct claimant *claimant, struct heap *heap,
                                   struct value cleaner)
{
    struct heap_object action;
    const char *name;
    uint64_t address;
    uint64_t size;
    TRY(program_check_interrupt(claimant->jvm->program));
    TRY(path_bits(heap, cleaner, "thunk|action", &address));
    if (!address)
        return NULL;
    TRY(heap_read_object(heap, address, &action));
    TRY(heap_type_name(heap, action.type, &name));
    if (!string_equal(name, "java.nio.DirectByteBuffer$Deallocator"))
        return NULL;
    TRY(object_field_bits(heap, &action, "address", &address));
    TRY(object_field_bits(heap, &action, "size", &size));
    return claim(claimant, OWNER_DIRECT_BUFFERS, NULL, address, size);
}

static struct error *claim_linked_cleaners(const struct claimant *claimant, struct heap *heap,
                                           const char *class)
{
    struct heap_object cleaner;
    struct list_guard guard = {.items = "cleaners"};
    TRY(follow_static(heap, class, "first", &cleaner));
    for (uint64_t address = cleaner.address; address;) {
        TRY(list_guard_step(&guard, address));
        TRY(heap_read_object(heap, address, &cleaner));
        TRY(claim_cleaned(claimant, heap, reference_to(address)));
        TRY(object_inherited_field(heap, &cleaner, class, "next", &address));
    }
    return NULL;
}

// From JDK 26 on, the cleaners are in a list of arrays.
static struct error *claim_listed_cleaners(const struct claimant *claimant, struct heap *heap,
                                           const char *class)
{
    struct heap_object list;
    struct list_guard guard = {.items = "cleaners"};
    uint64_t node;
    TRY(follow_static(heap, class, "cleanerList", &list));
    TRY(path_bits(heap, reference_to(list.address), "head", &node));
    while (node) {
        struct array_contents cleaners;
        TRY(list_guard_step(&guard, node));
        TRY(path_array(heap, reference_to(node), "arr", &cleaners));
        for (uint64_t i = 0; i < cleaners.length; i++)
            TRY(claim_cleaned(claimant, heap, array_element(&cleaners, i)));
        TRY(path_bits(heap, reference_to(node), "next", &node));
    }
    return NULL;
}

// A buffer has its memory for as long as its cleaner is on the list, even after it has died.
static struct error *claim_direct_buffers(const struct claimant *claimant)
{
    struct hotspot *jvm = claimant->jvm;
    struct heap *heap;
    if (!spaces_are_known(jvm) && !jvm->concurrent)
        return NULL;
    TRY(program_heap(jvm->program, &heap));
    if (jvm->version >= FIRST_WITH_BUFFER_CLEANER)
        return claim_listed_cleaners(claimant, heap, "java.nio.BufferCleaner");
    return claim_linked_cleaners(claimant, heap,
                                 jvm->version >= FIRST_WITH_MODULES ? "jdk.internal.ref.Cleaner"
                                                                    : "sun.misc.Cleaner");
}

// The code cache is executable, which is how core knows it.
struct error *java_claim_memory(void *instance, claim_visitor *visit, void *context)
{
    static struct error *(*const steps[])(const struct claimant *) = {
        claim_heap, claim_card_table, claim_marks, claim_metaspace, claim_direct_buffers};
    struct claimant claimant = {instance, visit, context};
    AUTO_ERROR struct error *first = NULL;
    array_each (step, steps) {
        struct error *error = (*step)(&claimant);
        if (first)
            TRY(error_keep_fatal(error));
        else
            first = error;
    }
    return TAKE(first);
}
