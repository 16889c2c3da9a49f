// This header says how a plugin describes a heap: its regions, its types, the scan that splits
// bytes into objects, and its roots. After that comes what core offers once it has such a
// description.
#pragma once

#include <limits.h>

#include "core/api/types.h"
#include "core/base/map.h"
#include "core/base/partial.h"

// A region has this generation if its source does not say which it is.
#define UNKNOWN_GENERATION ""

struct heap_region {
    uint64_t start; // The region's first object begins here.
    uint64_t end;   // Its last object ends here.
    uint64_t committed;
    uint64_t reserved;
    const char *generation; // The name is a static string.
    unsigned heap;          // This says which of the collector's heaps has the region.
    bool takes_allocations; // The program makes new objects in the region.

    // Below `marked_until` dead objects may have lost their types, so only marked ones can be read.
    // The bitmap at `marks` has a bit for each aligned address from `start`.
    uint64_t marked_until;
    uint64_t marks;

    const char *kind; // A static string tells it apart within its generation; it may be NULL.
    bool is_pinned;   // Each of its objects is pinned, as it is made.

    // A collection was moving its objects, and they cannot be read. Core leaves the region out, and
    // its bytes make every result partial.
    bool is_moving;

    // A collection was copying objects into its free space, or beyond its end. What does not parse
    // there is no damage, nor is a reference to a copy that has yet to be made.
    bool takes_survivors;
};

// The result is NULL if the generation is unknown.
static inline const char *region_generation(const struct heap_region *region)
{
    return region->generation[0] ? region->generation : NULL;
}

enum heap_state {
    HEAP_AT_REST,
    HEAP_UNSETTLED,  // The heap can be walked, but the runtime was changing it.
    HEAP_UNWALKABLE, // Objects were being moved.

    // Objects can be counted, but some references already have the addresses that their targets
    // are about to get. Core follows none.
    HEAP_RELINKING,
};

// A source says how core learns where the objects start. Whichever it is, the graph and the
// analyses get them from the scan, in batches.
enum object_source {
    OBJECTS_WALKED, // A region is full of objects, so that each one's size leads to the next.

    // Only what the roots lead to can be read. Core follows all references from them, weak ones
    // too, and marks what it finds. The scan then goes from mark to mark, as it does below
    // `marked_until`. The trace calls `roots`, to which the heap then looks empty, and each root
    // that is not weak must lead to the start of an object.
    OBJECTS_TRACED,

    // The plugin has indexed a file, and shows its objects as memory. `count_objects` has their
    // sums.
    OBJECTS_INDEXED,
};

// This lets objects be counted without the scan, if each one's type and size follow from two fixed
// places. Both must be in its header, or the length just after it.
struct plain_header {
    unsigned type_offset; // A 64-bit word at this offset has the type.
    uint64_t type_mask;   // These bits of it decide the type. It is 0 if headers are not plain.
    unsigned length_offset;
};

// An allocating thread may have taken space for an object, and not yet filled it in.
struct allocating_thread {
    const struct thread *thread;
    struct address_range buffer; // The thread has used this part of its allocation buffer.

    // This range is empty unless the thread is in the runtime's allocator, which takes space
    // outside that buffer. It then covers the allocator's frames on the thread's stack.
    struct address_range frames;
};

// A file may leave some roots out. If those could account for all objects that nothing refers to,
// the heap has no garbage, and core gives these objects a possible root.
struct unlisted_roots {
    uint32_t most;             // It is 0 if every root is listed.
    uint32_t most_of_any_type; // So many may lead to a type whose orphans are ORPHAN_GARBAGE.
    const char *cause;         // Where there is garbage, this says what is mistaken for it.
};

// This says what an object is likely to be if nothing refers to it, and roots are unlisted.
enum orphan_kind {
    ORPHAN_GARBAGE,
    ORPHAN_HELD,
    ORPHAN_FILLER, // It may be free space, which even a collection leaves.
};

struct heap_map {
    enum object_source source;
    enum heap_state state;
    const char *why;         // A static string must say why, unless the heap is at rest.
    struct partial omission; // The source lacks this, so core adds it to every result.
    unsigned alignment;
    unsigned header_size; // The scan reads so many bytes of each object.
    struct plain_header plain_header;
    struct reference_encoding references;

    // A path calls the edge of a dependent root by this name. A plugin that has such roots sets it.
    const char *dependent_link;

    VECTOR(struct heap_region) regions;

    // Gaps lie inside regions, but are not yet objects, as in the rest of an allocation buffer.
    VECTOR(struct address_range) gaps;

    VECTOR(struct allocating_thread) allocating;

    // This is the entry of the runtime's allocator, where a thread has yet to take space, or 0.
    uint64_t allocator;

    // This sentence says what sums of sizes rest on, such as the types as which the runtime
    // disguises free space. A heap that has one cannot tell its holes. It may be NULL.
    const char *filler_note;
    bool tells_pins; // Roots and regions say which objects are pinned.

    // A collection was freeing dead objects, so other dead ones may refer to what is gone.
    bool is_sweeping;

    // Core sets this before `map_heap`, if the process runs on and only the regions' bounds are
    // wanted. A heap whose objects may be moving is then simply unwalkable.
    bool is_glimpse;

    struct unlisted_roots unlisted_roots;
};

enum edge_kind {
    EDGE_STRONG,
    EDGE_SOFT,      // The edge keeps its target alive until memory is short.
    EDGE_WEAK,      // The edge keeps nothing alive.
    EDGE_DEPENDENT, // The edge leads from a key to a value that lives as long as the key.
    EDGE_OWNER,     // The edge leads from an object to its class, or from a class to its loader.
};

// A run is a number of adjacent slots that hold references.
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
    size_t index; // Core sets the index, and numbers the types from 0 without gaps.
    uint64_t id;  // Core sets the id, which is what an object's header holds.
    uint32_t base_size;
    uint32_t element_size;
    uint32_t length_offset; // A 32-bit count of elements is here, unless element_size is 0.
    uint32_t first_element;
    struct reference_runs fields;   // Their offsets are from the start of the object.
    struct reference_runs elements; // They begin at first_element, and repeat for each element.

    // Each instance keeps this object alive, as it does its loader. It is 0 if there is none.
    uint64_t owner;

    const char *dependent_link; // Unless it is NULL, this replaces the heap's for the instances.
    bool is_free;               // An instance is free space that is laid out as an object.
    bool is_anonymous; // The type counts as one with all other anonymous types of its name.
    bool is_irregular; // Only the scan can tell an instance's size.
    bool has_unlisted_references; // A trace asks the hook `unlisted_references` for more.
    enum orphan_kind orphans;

    // Core fills these two in, on first use.
    const char *name;
    struct object_shape *shape;
};

struct heap_object {
    uint64_t address;
    uint64_t size;
    struct heap_type *type;
    size_t type_index; // This copies type->index, for loops that cannot afford to read the type.
};

// A shape is what people see of a type, as opposed to what the collector sees.
struct object_shape {
    // This record is laid over the whole object. A plugin that knows no names leaves it NULL.
    const struct type *fields;

    const struct type *element; // It is NULL unless the object is an array.
    const struct type *boxed;   // It is NULL unless the object is a boxed value.
    uint32_t contents_offset;   // The elements or the boxed value begin here.
    unsigned rank; // If the rank is above 1, so many 32-bit lengths are at bounds_offset.
    uint32_t bounds_offset;

    // Each dimension's first index is here, in 32 bits. The offset is 0 if all of those are 0.
    uint32_t lower_bounds_offset;
};

// A slot has what the scan needs of a type.
struct type_slot {
    uint64_t id;
    uint32_t base_size;
    uint32_t element_size;
    struct heap_type *type;
    size_t index;
};

// A cache has the types that one thread has met. The slots are packed, so that thousands stay in
// the processor's cache; only their numbers are in a sparse hash table. No slot has the number 0.
struct type_cache {
    uint32_t *numbers;
    size_t mask;
    unsigned shift;
    struct type_slot *slots;
    size_t count;
};

enum scan_stop {
    SCAN_GOING,
    SCAN_UNKNOWN_TYPE, // The cache lacks the type at `next`, whose id is in `unknown_type`.
    SCAN_BAD_SIZE,     // The object at `next` would pass `end`.
};

// A lane is one range that is being split into objects. Each object's size leads to the next, a
// chain of dependent loads, so a thread scans several lanes in step to keep the processor busy.
struct scan_lane {
    const uint8_t *bytes; // This is the memory at `next`, and moves along with it.
    uint64_t next;
    uint64_t readable; // `bytes` holds the header of any object that starts below this address.
    uint64_t end;
    struct heap_object *objects;
    size_t count;
    enum scan_stop stop;
    uint64_t unknown_type;

    // These are the region's marks. `marked_until` is 0 if there is nothing to skip.
    uint64_t marked_until;
    uint64_t marked_from;
    const uint8_t *marks;
};

// This gives the slot of the type with this id. If the cache has none, it stops the lane and gives
// NULL.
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

// This appends the object at `next` to the lane's objects, and moves past it. If the object is too
// large, it stops the lane and gives false.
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

// This moves the lane to the next object that can be read, which may lie beyond `readable`.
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
    if (lane->next < lane->readable)
        lane->bytes += min_u64(next, lane->readable) - lane->next;
    lane->next = next;
}

// A heap is core's own, and opaque. It is dropped, with its types, when the process runs.
struct heap;
struct heap_run;

// This gives the program's heap, which is mapped on first use.
struct error *program_heap(struct program *program, struct heap **result) MUST_CHECK;

// This gives that heap, or for a dump that lacks the collector's records, one that has no regions.
// The latter serves only to read objects at known addresses.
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

// The result is NULL if no region has the address.
const struct heap_region *heap_region_at(const struct heap *heap, uint64_t address);

// A type that the runtime cannot name is called after its id.
struct error *heap_type_name(struct heap *heap, struct heap_type *type, const char **name)
    MUST_CHECK;

// This reads the header at an address that is trusted to start an object, such as a reference's.
struct error *heap_read_object(struct heap *heap, uint64_t address, struct heap_object *object)
    MUST_CHECK;

// An object refers to its type's owner by way of its header, so that reference has this offset.
enum {
    OWNER_OFFSET = 0
};

struct reference {
    uint64_t offset; // This is the offset of the slot in its object.
    uint64_t target;
    enum edge_kind kind;
};

typedef struct error *reference_visitor(void *context, struct reference reference);

// This reads the object, and visits each of its references that is not null.
struct error *object_read_references(struct heap *heap, const struct heap_object *object,
                                     reference_visitor *visit, void *context) MUST_CHECK;

// A batch is some adjacent objects of one run, free space included.
struct object_batch {
    struct heap_run *run;
    const struct heap_object *objects;
    size_t count;

    // The objects were read from this memory, whose end the last of them may pass.
    const struct window *window;

    unsigned worker;
};

typedef struct error *batch_visitor(void *context, const struct object_batch *batch);

// This visits all objects in address order, on the calling thread. The label is for the progress
// bar. `partial` is NULL if damage to the heap has been reported already.
struct error *heap_each_batch(struct heap *heap, const char *label, batch_visitor *visit,
                              void *context, struct partial *partial) MUST_CHECK;

enum liveness {
    LIVE_OR_DEAD,
    ONLY_LIVE, // A root reaches the object, if only a possible root.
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
    uint64_t max_size; // A maximum of 0 sets no limit.
    enum liveness liveness;
};

typedef struct error *object_visitor(void *context, const struct heap_object *object,
                                     const struct heap_region *region);

// This visits the objects that the filter takes, in address order. Free space is no object.
struct error *heap_each_object(struct heap *heap, const struct object_filter *filter,
                               object_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;

struct error *filter_takes_type(const struct object_filter *filter, struct heap *heap,
                                struct heap_type *type, bool *takes) MUST_CHECK;

// This walks the heap once, and records where its objects start. heap_starts_object() needs that.
struct error *heap_index(struct heap *heap, struct partial *partial) MUST_CHECK;
bool heap_starts_object(const struct heap *heap, uint64_t address);

// The result is NULL after the last type that has been met. After heap_index(), the types of all
// objects have been.
struct heap_type *heap_type_at(const struct heap *heap, size_t index);

// The kinds are in the order of blame: where several roots hold an object, the earliest kind names
// it.
enum root_kind {
    ROOT_STATIC,
    ROOT_THREAD_STATIC,
    ROOT_HANDLE,
    ROOT_FINALIZER, // The object waits for its finalizer to run.
    ROOT_EXCEPTION, // The object is being thrown.
    ROOT_RUNTIME,   // The runtime's own records hold it, as they do the objects that hold statics.
    ROOT_STACK,     // A local variable of a running method holds it.
};

struct root {
    enum root_kind kind;
    enum edge_kind strength; // A weak root keeps nothing alive.
    const char *name;        // It reads "Shop.Cache.Entries" or "pinned handle", and is never NULL.
    uint64_t slot; // The reference is stored here. The slot is 0 if it is nowhere in memory.
    uint64_t object;
    uint64_t key; // A dependent root is an edge from this key to the object.

    // This is 0 unless the root belongs to a thread. A plugin gives the thread's `own_id`, and
    // heap_each_root() gives the id that people are shown.
    uint64_t thread;

    // Core sets it for a word of a stack or a register that no map covers, which may be stale. A
    // plugin sets it only for a dependent root whose key is a guess.
    bool is_possible;

    bool is_pinning; // The collector may not move its object.
};

typedef struct error *root_visitor(void *context, const struct root *root);

// This says whether the root keeps its object alive by itself.
static inline bool root_holds(const struct root *root)
{
    return root->strength != EDGE_WEAK && root->strength != EDGE_DEPENDENT;
}

// This visits what `roots` gave and what is on the stacks, so that hook may not call it.
struct error *heap_each_root(struct heap *heap, root_visitor *visit, void *context,
                             struct partial *partial) MUST_CHECK;
