// A managed heap as core holds it: its regions, cut around their gaps into runs of adjacent
// objects, and the types met so far. It is dropped when the process resumes.
#pragma once

#include "core/api/heap.h"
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
};

void heap_destroy(struct heap *heap);

// Fails for a dump that was taken without its heap, as opposed to one that was cut off.
struct error *heap_require_present(const struct heap *heap) MUST_CHECK;

// Puts the type with this id in the cache; fails if it is no type's. Any thread may call it, with a
// cache of its own.
struct error *heap_learn_type(struct heap *heap, uint64_t id, struct type_cache *cache) MUST_CHECK;

struct error *type_cache_init(struct type_cache *cache) MUST_CHECK;
void type_cache_deinit(struct type_cache *cache);

// Whether what looks like damage at this address may only be an object that is being made.
bool heap_is_unfinished(const struct heap *heap, uint64_t address);

// Whether the bytes are the end of a buffer's used part, and still as clean as its unused part. A
// runtime that clears its buffers leaves them so until it has written the new object's header.
bool heap_awaits_header(const struct heap *heap, struct address_range bytes);
