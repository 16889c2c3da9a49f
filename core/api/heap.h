// How a plugin describes a heap: its regions, its types, and the scan that splits bytes into
// objects. Everything that core does with a heap is built from these.
#pragma once

#include <limits.h>

#include "core/base/map.h"
#include "core/types/value.h"

struct heap_region {
    uint64_t start; // of its first object
    uint64_t end;   // of its last
    uint64_t committed;
    uint64_t reserved;
    const char *generation; // a static string
    unsigned heap;          // which of the collector's heaps has it
    bool takes_allocations; // the program makes new objects in it

    // Below `marked_until` dead objects may have lost their types, so only marked ones can be read.
    // The bitmap at `marks` has a bit for each aligned address from `start`.
    uint64_t marked_until;
    uint64_t marks;

    const char *kind; // A static string tells it apart within its generation; it may be NULL.
    bool is_pinned;   // Each of its objects is pinned, as it is made.
};

enum heap_state {
    HEAP_AT_REST,
    HEAP_UNSETTLED,  // it can be walked, but the runtime was changing it
    HEAP_UNWALKABLE, // objects were being moved
};

// Lets objects be counted without the scan, if each one's type and size follow from two fixed
// places. Both must be in its header, or the length just after it.
struct plain_header {
    unsigned type_offset; // of a 64-bit word
    uint64_t type_mask;   // the bits of it that decide the type; 0 if headers are not plain
    unsigned length_offset;
};

// A thread that may have taken space for an object, and not yet filled it in.
struct allocating_thread {
    const struct thread *thread;
    struct address_range buffer; // the part of its buffer that it has used

    // Empty unless it is in the runtime's allocator, which takes space outside that buffer. These
    // are then the allocator's frames on its stack.
    struct address_range frames;
};

struct heap_map {
    enum heap_state state;
    const char *why; // a static string, unless the heap is at rest
    unsigned alignment;
    unsigned header_size; // the bytes of an object that the scan reads
    struct plain_header plain_header;
    struct reference_encoding references;
    const char *dependent_link; // what a path calls an edge of a dependent root
    VECTOR(struct heap_region) regions;
    VECTOR(struct address_range) gaps; // inside regions, but not yet objects: allocation buffers
    VECTOR(struct allocating_thread) allocating;
    uint64_t allocator; // the entry of that allocator, where a thread has taken nothing; may be 0

    // A static sentence that names the types as which the runtime disguises free space; may be
    // NULL.
    const char *filler_note;
    bool tells_pins; // Roots and regions say which objects are pinned.
};

enum edge_kind {
    EDGE_STRONG,
    EDGE_SOFT,      // keeps its target alive until memory is short
    EDGE_WEAK,      // keeps nothing alive
    EDGE_DEPENDENT, // from a key to a value that lives as long as the key
    EDGE_OWNER,     // from an object to its class, or from a class to its loader
};

// Adjacent reference slots.
struct reference_run {
    uint32_t offset;
    uint32_t count;
    enum edge_kind kind;
};

struct reference_runs {
    const struct reference_run *items;
    size_t count;
};

// An object takes base_size + length * element_size bytes, aligned. Core refuses a type whose
// runs, length or first element do not lie inside that.
struct heap_type {
    size_t index; // dense, and set by core
    uint64_t id;  // what an object's header holds, set by core
    uint32_t base_size;
    uint32_t element_size;
    uint32_t length_offset; // of a 32-bit count, if element_size is not 0
    uint32_t first_element;
    struct reference_runs fields;   // from the start of the object
    struct reference_runs elements; // from first_element, repeated for each element
    uint64_t owner; // the object that each instance keeps alive, as it does its loader; 0 if none
    const char *dependent_link; // for its instances, in place of the heap's; may be NULL
    bool is_free;               // free space that is laid out as an object
    bool is_anonymous;          // counts as one type with all others of its name
    bool is_irregular;          // only the scan can tell an instance's size

    // Kept by core.
    const char *name;
    struct object_shape *shape;
};

struct heap_object {
    uint64_t address;
    uint64_t size;
    struct heap_type *type;
    size_t type_index; // a copy, for loops that cannot afford to look at the type
};

// What people see of a type, as opposed to what the collector sees.
struct object_shape {
    const struct type *fields;  // a record laid over the whole object; NULL if no names are known
    const struct type *element; // NULL unless it is an array
    const struct type *boxed;   // NULL unless it is a boxed value
    uint32_t contents_offset;   // of the elements or the boxed value
    unsigned rank;              // above 1, that many 32-bit lengths are at bounds_offset
    uint32_t bounds_offset;
    uint32_t lower_bounds_offset; // of a 32-bit first index for each dimension; 0 if all are 0
};

// What the scan needs of a type.
struct type_slot {
    uint64_t id;
    uint32_t base_size;
    uint32_t element_size;
    struct heap_type *type;
    size_t index;
};

// The types that one thread has met. The slots are packed, so that thousands stay in the
// processor's cache; only their numbers are in a sparse hash table. No slot has the number 0.
struct type_cache {
    uint32_t *numbers;
    size_t mask;
    unsigned shift;
    struct type_slot *slots;
    size_t count;
};

enum scan_stop {
    SCAN_GOING,
    SCAN_UNKNOWN_TYPE, // `next` has a type that is not in the cache; its id is in `unknown_type`
    SCAN_BAD_SIZE,     // the object at `next` would pass `end`
};

// One range being split into objects. Each object's size leads to the next, a chain of dependent
// loads, so a thread scans several lanes in step to keep the processor busy.
struct scan_lane {
    const uint8_t *bytes; // the memory at `next`, moved along with it
    uint64_t next;
    uint64_t readable; // `bytes` holds the header of any object that starts below this
    uint64_t end;
    struct heap_object *objects;
    size_t count;
    enum scan_stop stop;
    uint64_t unknown_type;

    // The region's; `marked_until` is 0 if there is nothing to skip.
    uint64_t marked_until;
    uint64_t marked_from;
    const uint8_t *marks;
};

// The slot of the type with this id. If the cache has none, it stops the lane and gives NULL.
static inline const struct type_slot *scan_find_type(const struct type_cache *cache,
                                                     struct scan_lane *lane, uint64_t id)
{
    for (size_t place = hash_number(id) >> cache->shift; LIKELY(cache->numbers[place]);
         place = (place + 1) & cache->mask) {
        const struct type_slot *slot = &cache->slots[cache->numbers[place]];
        if (LIKELY(slot->id == id))
            return slot;
    }
    lane->stop = SCAN_UNKNOWN_TYPE;
    lane->unknown_type = id;
    return NULL;
}

// Adds the object at `next` to the lane's, and moves past it. If it is too large, it stops the
// lane.
static inline bool scan_take_object(struct scan_lane *lane, const struct type_slot *slot,
                                    uint64_t size)
{
    uint64_t address = lane->next;
    const uint8_t *bytes = lane->bytes;
    // The processor does not fetch ahead across pages by itself.
    __builtin_prefetch(bytes + KIB);
    if (UNLIKELY(size > lane->end - address)) {
        lane->stop = SCAN_BAD_SIZE;
        return false;
    }
    lane->objects[lane->count++] = (struct heap_object){address, size, slot->type, slot->index};
    lane->next = address + size;
    lane->bytes = bytes + size;
    return true;
}

// Moves the lane to the next object that can be read, which may lie beyond `readable`.
static inline void scan_skip_unmarked(struct scan_lane *lane, unsigned alignment)
{
    if (LIKELY(lane->next >= lane->marked_until))
        return;
    unsigned shift = (unsigned)__builtin_ctz(alignment);
    uint64_t count = (lane->marked_until - lane->marked_from) >> shift;
    uint64_t bit = (lane->next - lane->marked_from) >> shift;
    while (bit < count) {
        unsigned rest = (unsigned)lane->marks[bit / CHAR_BIT] >> bit % CHAR_BIT;
        bit += rest ? (unsigned)__builtin_ctz(rest) : CHAR_BIT - bit % CHAR_BIT;
        if (rest)
            break;
    }
    uint64_t next = lane->marked_from + (min_u64(bit, count) << shift);
    lane->bytes += min_u64(next, max_u64(lane->readable, lane->next)) - lane->next;
    lane->next = next;
}
