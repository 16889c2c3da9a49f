// How a plugin describes a heap: its regions, its types, the scan that splits bytes into objects,
// and its roots. After that comes what core offers once it has such a description.
#pragma once

#include <limits.h>

#include "core/api/types.h"
#include "core/base/map.h"
#include "core/base/partial.h"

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

// A heap is core's own, and opaque. It is dropped, with its types, when the process runs.
struct heap;
struct heap_run;

// This gives the program's heap, which is mapped on first use.
struct error *program_heap(struct program *program, struct heap **result) MUST_CHECK;

// Gives that heap, or for a dump that lacks the collector's records, one that has no regions. It
// serves only to read objects at known addresses.
struct error *program_objects(struct program *program, struct heap **result) MUST_CHECK;

bool heap_lacks_regions(const struct heap *heap);
struct program *heap_program(const struct heap *heap);
struct target *heap_target(const struct heap *heap);

// This gives what `map_heap` said, with the regions in address order.
const struct heap_map *heap_description(const struct heap *heap);

// This gives the bytes in all regions that are objects or free blocks.
uint64_t heap_size(const struct heap *heap);

// What is allocated here lasts as long as the heap.
struct arena *heap_arena(struct heap *heap);

// This refuses a heap that the dump lacks, or whose objects were being moved. It marks as partial
// any other unsettled one, and one that lacks a file of names.
struct error *heap_require_walkable(const struct heap *heap, struct partial *partial) MUST_CHECK;

// NULL if none.
const struct heap_region *heap_region_at(const struct heap *heap, uint64_t address);

// A type that the runtime cannot name is called after its id.
struct error *heap_type_name(struct heap *heap, struct heap_type *type, const char **name)
    MUST_CHECK;

// Reads the header at an address that is trusted to start an object, such as a reference's.
struct error *heap_read_object(struct heap *heap, uint64_t address, struct heap_object *object)
    MUST_CHECK;

// The offset of the reference to a type's owner, which an object has by way of its header.
enum {
    OWNER_OFFSET = 0
};

struct reference {
    uint64_t offset; // of the slot, in its object
    uint64_t target;
    enum edge_kind kind;
};

typedef struct error *reference_visitor(void *context, struct reference reference);

// This reads the object, and visits each of its references that is not null.
struct error *object_read_references(struct heap *heap, const struct heap_object *object,
                                     reference_visitor *visit, void *context) MUST_CHECK;

// Adjacent objects of one run, free space included.
struct object_batch {
    struct heap_run *run;
    const struct heap_object *objects;
    size_t count;
    const struct window *window; // the memory that they were read from; the last may overhang it
    unsigned worker;
};

typedef struct error *batch_visitor(void *context, const struct object_batch *batch);

// This visits all objects in address order, on the calling thread. The label is for the progress
// bar. `partial` is NULL if damage to the heap has been reported already.
struct error *heap_each_batch(struct heap *heap, const char *label, batch_visitor *visit,
                              void *context, struct partial *partial) MUST_CHECK;

enum liveness {
    LIVE_OR_DEAD,
    ONLY_LIVE, // a root reaches it, if only a possible one
    ONLY_DEAD,
};

// A zeroed filter takes every object.
struct object_filter {
    const char *type_glob;
    bool with_subtypes; // A type also matches by a base class or an interface.
    bool only_exceptions;
    uint64_t type_id;
    const char *generation;
    uint64_t min_size;
    uint64_t max_size; // 0 for no limit
    enum liveness liveness;
};

typedef struct error *object_visitor(void *context, const struct heap_object *object,
                                     const struct heap_region *region);

// Visits objects in address order. Free space is no object.
struct error *heap_each_object(struct heap *heap, const struct object_filter *filter,
                               object_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;

struct error *filter_takes_type(const struct object_filter *filter, struct heap *heap,
                                struct heap_type *type, bool *takes) MUST_CHECK;

// This walks the heap once, and records where its objects start. The next two need it.
struct error *heap_index(struct heap *heap, struct partial *partial) MUST_CHECK;
bool heap_starts_object(const struct heap *heap, uint64_t address);

// The result is NULL after the last type that has been met.
struct heap_type *heap_type_at(const struct heap *heap, size_t index);

// In the order of blame: where several roots hold an object, the earliest kind names it.
enum root_kind {
    ROOT_STATIC,
    ROOT_THREAD_STATIC,
    ROOT_HANDLE,
    ROOT_FINALIZER, // waiting for its finalizer to run
    ROOT_EXCEPTION, // being thrown
    ROOT_RUNTIME,   // the runtime's own bookkeeping, such as the objects that hold statics
    ROOT_STACK,     // a local of a running method
};

struct root {
    enum root_kind kind;
    enum edge_kind strength; // a weak root keeps nothing alive
    const char *name;        // "Shop.Cache.Entries", "pinned handle"
    uint64_t slot;           // where the reference is stored; 0 if nowhere in memory
    uint64_t object;
    uint64_t key;    // of a dependent root, which is an edge from the key to the object
    uint64_t thread; // 0 unless it belongs to one

    // Only core sets it, for a word of a stack or a register that no map covers. It may be stale.
    bool is_possible;

    bool is_pinning; // The collector may not move its object.
};

typedef struct error *root_visitor(void *context, const struct root *root);

// Whether it keeps its object alive by itself.
static inline bool root_holds(const struct root *root)
{
    return root->strength != EDGE_WEAK && root->strength != EDGE_DEPENDENT;
}

// This visits what `roots` gave and what is on the stacks, so that hook may not call it.
struct error *heap_each_root(struct heap *heap, root_visitor *visit, void *context,
                             struct partial *partial) MUST_CHECK;
