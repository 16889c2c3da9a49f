#include "runtimes/hotspot/heap/memory.h"

#include "runtimes/common/follow.h"
#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/concurrent/collector.h"
#include "runtimes/hotspot/heap/marking.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/spaces.h"

enum {
    FIRST_WITH_ONE_PARALLEL_BITMAP = 23,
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

static struct error *claim_heap(const struct claimant *claimant)
{
    struct memory_region reserved;
    TRY(read_reserved(claimant->jvm, &reserved));
    if (claimant->jvm->collector != COLLECTOR_Z)
        TRY(claim(claimant, OWNER_HEAP, NULL, reserved.start, reserved.words * sizeof(uint64_t)));
    return concurrent_claim_memory(claimant->jvm, claimant->visit, claimant->context);
}

static struct error *claim_card_table(const struct claimant *claimant)
{
    struct layout *layout = &claimant->jvm->layout;
    uint64_t table;
    uint64_t cards;
    uint64_t size;
    if (!spaces_are_known(claimant->jvm))
        return NULL;
    TRY(layout_read_word(layout, JVM_BARRIERS, 0, &table));
    TRY(layout_read_word(layout, JVM_BARRIERS_CARD_TABLE, table, &table));
    TRY(layout_read_word(layout, JVM_CARDS, table, &cards));
    TRY(layout_read_word(layout, JVM_CARDS_SIZE, table, &size));
    return claim(claimant, OWNER_COLLECTOR, "card table", cards, size);
}

static struct error *claim_parallel_marks(const struct claimant *claimant)
{
    struct hotspot *jvm = claimant->jvm;
    struct {
        struct memory_region covered;
        uint64_t bits;
        uint64_t count;
    } bitmap;
    uint64_t address;
    struct memory_region reserved;
    TRY(read_reserved(jvm, &reserved));
    TRY(layout_get(&jvm->layout, JVM_PARALLEL_BITMAP, &address));
    TRY(target_read(jvm->target, address, sizeof(bitmap), &bitmap));
    if (bitmap.covered.start != reserved.start || bitmap.count > reserved.words)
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
    TRY(layout_read_word(&jvm->layout, JVM_METASPACE_LIST, node, &node));
    TRY(layout_read_word(&jvm->layout, JVM_METASPACE_FIRST, node, &node));
    struct list_guard guard = {.items = "metaspace's blocks"};
    while (node) {
        uint64_t start;
        uint64_t words;
        TRY(list_guard_step(&guard, node));
        TRY(layout_read_word(&jvm->layout, JVM_METASPACE_BASE, node, &start));
        TRY(layout_read_word(&jvm->layout, JVM_METASPACE_WORDS, node, &words));
        if (!target_find_mapping(jvm->target, start) && target_is_live(jvm->target))
            return error_create(ERROR_CORRUPT, "metaspace is not where it should be");
        TRY(claim(claimant, OWNER_TYPES, part, start, words * sizeof(uint64_t)));
        TRY(layout_read_word(&jvm->layout, JVM_METASPACE_NEXT, node, &node));
    }
    return NULL;
}

static struct error *claim_metaspace(const struct claimant *claimant)
{
    uint64_t start;
    uint64_t end;
    TRY(layout_read_word(&claimant->jvm->layout, JVM_SHARED_BASE, 0, &start));
    TRY(layout_read_word(&claimant->jvm->layout, JVM_SHARED_TOP, 0, &end));
    TRY(claim(claimant, OWNER_TYPES, "shared classes", start, end - start));
    TRY(claim_space(claimant, JVM_METASPACE, "metaspace"));
    return claim_space(claimant, JVM_CLASS_SPACE, "class space");
}

static struct error *claim_cleaned(const struct claimant *claimant, struct heap *heap,
                                   const struct heap_object *cleaner)
{
    struct heap_object action;
    const char *name = "";
    uint64_t address;
    uint64_t size;
    TRY(object_follow(heap, cleaner, "thunk", &action));
    if (action.type)
        TRY(heap_type_name(heap, action.type, &name));
    if (!string_equal(name, "java.nio.DirectByteBuffer$Deallocator"))
        return NULL;
    TRY(object_field_bits(heap, &action, "address", &address));
    TRY(object_field_bits(heap, &action, "size", &size));
    return claim(claimant, OWNER_DIRECT_BUFFERS, NULL, address, size);
}

// A buffer has its memory for as long as its cleaner is on the list, even after it has died.
static struct error *claim_direct_buffers(const struct claimant *claimant)
{
    static const char class[] = "jdk.internal.ref.Cleaner";
    struct hotspot *jvm = claimant->jvm;
    struct heap *heap;
    struct heap_object first;
    if (!spaces_are_known(jvm) && !jvm->concurrent)
        return NULL;
    TRY(program_heap(jvm->program, &heap));
    TRY(follow_static(heap, class, "first", &first));
    uint64_t address = first.address;
    struct list_guard guard = {.items = "cleaners"};
    while (address) {
        struct heap_object cleaner;
        TRY(list_guard_step(&guard, address));
        TRY(program_check_interrupt(jvm->program));
        TRY(heap_read_object(heap, address, &cleaner));
        TRY(claim_cleaned(claimant, heap, &cleaner));
        TRY(object_inherited_field(heap, &cleaner, class, "next", &address));
    }
    return NULL;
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
