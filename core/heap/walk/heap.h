// This is a managed heap as core holds it: its regions, cut around their gaps into runs of adjacent
// objects, and the types met so far. It is dropped when the process resumes.
#pragma once

#include "core/api/heap.h"
#include "core/heap/walk/storage.h"
#include "core/program/program.h"

enum {
    RUN_TYPE_BITS = 8192,
    LEAST_RUN_WITH_TYPES = 64 * KIB,
};

struct heap_run {
    uint64_t start;
    uint64_t end;
    const struct heap_region *region;

    // A bit for each aligned address says whether an object starts there; see index.h.
    uint64_t *starts;

    // A traced heap has such bits for the objects that were found; see trace.h.
    uint64_t *marks;

    // Once the whole heap is indexed, this has a bit for each type in the run: that of its index,
    // modulo RUN_TYPE_BITS. It is NULL for a run that is quickly walked.
    uint64_t *types;

    // For each word of `starts`, this counts the objects before it; see core/heap/graph/graph.h.
    uint32_t *ranks;
};

struct heap {
    struct program *program;
    struct heap_map map;          // Its regions are in address order.
    VECTOR(struct heap_run) runs; // The runs are in address order.
    uint64_t size;                // This counts the bytes of all runs.
    uint64_t moving_size;         // This counts the bytes of the regions that are left out.
    unsigned alignment_shift;
    bool lacks_regions; // program_objects() may make a heap that has no regions.
    VECTOR(struct address_range) unfinished; // Objects may be half made here; see unfinished.h.

    pthread_mutex_t type_lock;
    VECTOR(struct heap_type *) types; // Each type is at its index.
    struct map types_by_id;
    struct type_cache cache; // The command's thread uses this to read single objects.
    struct arena arena;

    struct storage storage;
    uint64_t *starts; // This has the `starts` of all runs, one after another.
    bool indexed;
    struct partial index_omissions;

    uint64_t *marks; // This has the `marks` of all runs, one after another.
    bool is_traced;
    bool is_tracing;
    struct partial trace_omissions;
};

void heap_destroy(struct heap *heap);

// This fails for a dump that was taken without its heap, as opposed to one that was cut off.
struct error *heap_require_present(const struct heap *heap) MUST_CHECK;

// This refuses a heap whose garbage cannot be read. `what` names what was asked for.
struct error *heap_require_garbage(const struct heap *heap, const char *what) MUST_CHECK;

// This finds a type, whether or not any object is of it, and fails if no type has the id.
struct error *heap_type_with_id(struct heap *heap, uint64_t id, struct heap_type **type) MUST_CHECK;

// This puts the type with this id in the cache, and fails if no type has the id. Any thread may
// call it, with a cache of its own.
struct error *heap_learn_type(struct heap *heap, uint64_t id, struct type_cache *cache) MUST_CHECK;

struct error *type_cache_init(struct type_cache *cache) MUST_CHECK;
void type_cache_deinit(struct type_cache *cache);

// This says whether what looks like damage at this address may only be an object that is being
// made.
bool heap_is_unfinished(const struct heap *heap, uint64_t address);

// This is like heap_require_walkable(), but also refuses a heap whose references were being
// rewritten.
struct error *heap_require_linked(const struct heap *heap, struct partial *partial) MUST_CHECK;

// This serves a caller that follows a few references and walks nothing. It objects only to what a
// collection was moving or rewriting.
struct error *heap_require_unmoved(const struct heap *heap, struct partial *partial) MUST_CHECK;

// This says whether a collection that was under way explains why no object is at a reference's
// target.
bool heap_explains_dangling(const struct heap *heap, uint64_t target);

// This says whether the bytes are the end of a buffer's used part, and still as clean as its unused
// part. A runtime that clears its buffers leaves them so until it has written the new object's
// header.
bool heap_awaits_header(const struct heap *heap, struct address_range bytes);

// A dumper leaves some objects out of its file and still writes the references to them, as the JDK
// does with the archived classes that were never loaded. Those lead nowhere, and are no damage.
static inline bool heap_omits_objects(const struct heap *heap)
{
    return heap->map.source == OBJECTS_INDEXED;
}
