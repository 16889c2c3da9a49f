// How a plugin describes a heap: its regions, its types, and the scan that splits bytes into
// objects. Everything that core does with a heap is built from these.
#pragma once

#include "core/base/map.h"
#include "core/symbols/value.h"

struct address_range {
    uint64_t start;
    uint64_t end;
};

struct heap_region {
    uint64_t start; // of its first object
    uint64_t end;   // of its last
    uint64_t committed;
    uint64_t reserved;
    const char *generation; // a static string
    unsigned heap;          // which of the collector's heaps has it
    bool takes_allocations; // the program makes new objects in it
};

enum heap_state {
    HEAP_AT_REST,
    HEAP_UNSETTLED,  // it can be walked, but the collector was changing it
    HEAP_UNWALKABLE, // objects were being moved
};

struct heap_map {
    enum heap_state state;
    const char *why; // a static string, unless the heap is at rest
    unsigned alignment;
    unsigned header_size; // the bytes of an object that the scan reads
    struct reference_encoding references;
    VECTOR(struct heap_region) regions;
    VECTOR(struct address_range) gaps; // inside regions, but not yet objects: allocation buffers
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

// An object takes base_size + length * element_size bytes, aligned. Every run must lie inside it.
struct heap_type {
    size_t index; // dense, and set by core
    uint64_t id;  // what an object's header holds, set by core
    uint32_t base_size;
    uint32_t element_size;
    uint32_t length_offset; // of a 32-bit count, if element_size is not 0
    uint32_t first_element;
    struct reference_runs fields;   // from the start of the object
    struct reference_runs elements; // from first_element, repeated for each element
    bool is_free;                   // free space that is laid out as an object
    bool is_anonymous;              // counts as one type with all others of its name

    // Kept by core.
    const char *name;
    struct object_shape *shape;
};

struct heap_object {
    uint64_t address;
    uint64_t size;
    struct heap_type *type;
};

// What people see of a type, as opposed to what the collector sees.
struct object_shape {
    const struct type *fields;  // a record laid over the whole object; NULL if no names are known
    const struct type *element; // NULL unless it is an array
    const struct type *boxed;   // NULL unless it is a boxed value
    uint32_t contents_offset;   // of the elements or the boxed value
    unsigned rank;              // above 1, that many 32-bit lengths are at bounds_offset
    uint32_t bounds_offset;
};

// The types that one thread has met, with what the scan needs of each close at hand.
struct type_slot {
    uint64_t id;
    uint32_t base_size;
    uint32_t element_size;
    struct heap_type *type; // NULL in an empty slot
};

struct type_cache {
    struct type_slot *slots;
    size_t mask;
    unsigned shift;
    size_t count;
};

// The type's slot, or the empty one where it would go.
static inline struct type_slot *type_cache_find(const struct type_cache *cache, uint64_t id)
{
    size_t place = hash_number(id) >> cache->shift;
    while (UNLIKELY(cache->slots[place].id != id) && cache->slots[place].type)
        place = (place + 1) & cache->mask;
    return &cache->slots[place];
}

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
};
