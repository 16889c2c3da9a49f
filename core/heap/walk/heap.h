// A managed heap as core holds it: its regions, cut around their gaps into runs of adjacent
// objects, and the types met so far. It is dropped when the process resumes.
#pragma once

#include "core/heap/walk/storage.h"
#include "core/program/program.h"

struct heap_run {
    uint64_t start;
    uint64_t end;
    const struct heap_region *region;
    uint64_t *starts; // a bit for each aligned address at which an object starts; see index.h
    uint32_t *ranks;  // for each word of `starts`, how many objects precede it; see graph.h
};

struct heap {
    struct program *program;
    struct heap_map map;          // regions in address order
    VECTOR(struct heap_run) runs; // in address order
    uint64_t size;                // of all runs
    unsigned alignment_shift;
    bool lacks_regions;                      // See program_objects().
    VECTOR(struct address_range) unfinished; // see unfinished.h

    pthread_mutex_t type_lock;
    VECTOR(struct heap_type *) types; // by index
    struct map types_by_id;
    struct type_cache cache; // for reading single objects, on the command's thread
    struct arena arena;

    struct storage storage;
    uint64_t *starts; // of all runs, one after another
    bool indexed;
    struct partial index_omissions;

    // Each is built on first use, by the file of its name.
    struct roots *roots;
    struct graph *graph;
    struct paths *paths;
    struct retention *retention;
    struct leaks *leaks;
};

struct error *program_heap(struct program *program, struct heap **result) MUST_CHECK;

// Gives that heap, or for a dump that lacks the collector's records, one that has no regions. It
// serves only to read objects at known addresses.
struct error *program_objects(struct program *program, struct heap **result) MUST_CHECK;
void heap_destroy(struct heap *heap);

// Fails for a dump that was taken without its heap, as opposed to one that was cut off.
struct error *heap_require_present(const struct heap *heap) MUST_CHECK;

// Refuses that too, and a heap whose objects were being moved. Marks as partial any other unsettled
// one, and one that lacks a file of names.
struct error *heap_require_walkable(const struct heap *heap, struct partial *partial) MUST_CHECK;

// NULL if none.
const struct heap_region *heap_region_at(const struct heap *heap, uint64_t address);

// Puts the type with this id in the cache; fails if it is no type's. Any thread may call it, with a
// cache of its own.
struct error *heap_learn_type(struct heap *heap, uint64_t id, struct type_cache *cache) MUST_CHECK;

struct error *type_cache_init(struct type_cache *cache) MUST_CHECK;
void type_cache_deinit(struct type_cache *cache);

// A type that the runtime cannot name is called after its id.
struct error *heap_type_name(struct heap *heap, struct heap_type *type, const char **name)
    MUST_CHECK;
