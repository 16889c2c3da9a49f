#include "runtimes/hotspot/stack_maps/handles.h"

#include <inttypes.h>

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/frames/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"

enum {
    MOST_SLOTS_PER_BLOCK = 1 << 12,
    LARGEST_CHUNK = 1 << 20,
};

struct handle_walk {
    struct hotspot *jvm;
    frame_slot_visitor *visit;
    void *context;
    struct list_guard guard;
};

struct error *handles_damaged(uint64_t address)
{
    return error_create(ERROR_CORRUPT,
                        "the table of handles at 0x%" PRIx64 " is damaged; take another dump",
                        address);
}

// A slot that has been freed has its low bit set, or in old versions points to another slot.
static bool is_in_use(const struct hotspot *jvm, uint64_t word)
{
    return jvm->traits.has_untagged_handles
               ? word >= jvm->reserved.start && word < jvm->reserved.end
               : word % 2 == 0;
}

static struct error *visit_slots(const struct handle_walk *walk, uint64_t start, uint64_t size)
{
    for (uint64_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t object;
        TRY(target_read_word(walk->jvm->target, start + offset, &object));
        if (is_in_use(walk->jvm, object))
            TRY(walk->visit(walk->context, object, start + offset, NULL));
    }
    return NULL;
}

static struct error *visit_blocks(struct handle_walk *walk, uint64_t block)
{
    struct layout *layout = &walk->jvm->layout;
    uint64_t first;
    uint64_t capacity;
    TRY(layout_get(layout, JVM_HANDLES_FIRST, &first));
    TRY(layout_get(layout, JVM_HANDLES_CAPACITY, &capacity));
    while (block) {
        uint64_t count;
        TRY(list_guard_step(&walk->guard, block));
        TRY(layout_read(layout, JVM_HANDLES_TOP, block, sizeof(int32_t), &count));
        if (count > min_u64(capacity, MOST_SLOTS_PER_BLOCK))
            return handles_damaged(block);
        TRY(visit_slots(walk, block + first, count * sizeof(uint64_t)));
        // The blocks after one that is not full are stale.
        if (count < capacity)
            break;
        TRY(layout_read_word(layout, JVM_HANDLES_NEXT, block, &block));
    }
    return NULL;
}

struct error *jni_handles_each(struct hotspot *jvm, uint64_t block, frame_slot_visitor *visit,
                               void *context)
{
    struct handle_walk walk = {jvm, visit, context, {.items = "local handles"}};
    while (block) {
        uint64_t link;
        TRY(visit_blocks(&walk, block));
        TRY(jvm_find_member(jvm, block, JVM_HANDLES_NEXT, JVM_HANDLES_SET_ASIDE, &link));
        TRY(target_read_word(jvm->target, link, &block));
    }
    return NULL;
}

// An area's chunks are full, up to the current one.
static struct error *visit_area(struct handle_walk *walk, uint64_t area)
{
    struct layout *layout = &walk->jvm->layout;
    uint64_t chunk;
    uint64_t current;
    uint64_t top;
    uint64_t header;
    TRY(layout_read_word(layout, JVM_AREA_FIRST, area, &chunk));
    TRY(layout_read_word(layout, JVM_AREA_CURRENT, area, &current));
    TRY(layout_read_word(layout, JVM_AREA_TOP, area, &top));
    TRY(layout_get(layout, JVM_AREA_CHUNK_SIZE, &header));
    while (chunk) {
        uint64_t size;
        TRY(list_guard_step(&walk->guard, chunk));
        TRY(layout_read_word(layout, JVM_AREA_CHUNK_LENGTH, chunk, &size));
        uint64_t used = chunk == current ? top - chunk - header : size;
        if (size > LARGEST_CHUNK || used > size)
            break;
        TRY(visit_slots(walk, chunk + header, used));
        if (chunk == current)
            return NULL;
        TRY(layout_read_word(layout, JVM_AREA_CHUNK_NEXT, chunk, &chunk));
    }
    return handles_damaged(area);
}

struct error *vm_handles_each(struct hotspot *jvm, uint64_t thread, frame_slot_visitor *visit,
                              void *context)
{
    static const size_t exceptions[] = {JVM_THREAD_PENDING_EXCEPTION, JVM_THREAD_EXCEPTION};
    struct handle_walk walk = {jvm, visit, context, {.items = "handles"}};
    uint64_t place;
    array_each (row, exceptions) {
        TRY(layout_get(&jvm->layout, *row, &place));
        TRY(visit_slots(&walk, thread + place, sizeof(uint64_t)));
    }
    TRY(jvm_find_member(jvm, thread, JVM_THREAD_LAST_UNPACKED, JVM_THREAD_RESULT, &place));
    TRY(visit_slots(&walk, place, sizeof(uint64_t)));
    TRY(jvm_find_member(jvm, thread, JVM_THREAD_SYSTEM, JVM_THREAD_AREA, &place));
    uint64_t area;
    TRY(target_read_word(jvm->target, place, &area));
    return visit_area(&walk, area);
}
