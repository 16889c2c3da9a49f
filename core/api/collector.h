// This facet reads the collector's own records, and says what the runtime's memory is for.
#pragma once

#include "core/api/heap.h"
#include "core/base/cell.h"

enum {
    MOST_COLLECTION_DETAILS = 24
};

// This describes the collection that is in progress, or else the last one.
struct collection {
    struct cell index;
    struct cell generation;
    struct cell reason;
    struct cell explanation;
    struct cell in_progress;

    // These are the collector's own settings for the collection. Their names are static strings,
    // and are the same on every call.
    struct named_cell details[MOST_COLLECTION_DETAILS];
    size_t detail_count;
};

// This is what the collector keeps about a generation, beyond the sizes of its regions. The name
// must be a static string, since core keeps it after the visit.
struct generation {
    const char *name;
    struct cell free;
    struct cell collections;
    struct cell budget;
    struct cell budget_left;
    struct cell min_budget;
    struct cell max_budget;

    // `counters` prefers these two to sums of regions. Elsewhere they stand in for unlisted ones.
    struct cell size;
    struct cell committed;
};

typedef struct error *generation_visitor(void *context, const struct generation *generation);

struct finalizable {
    uint64_t object;
    bool is_ready; // The object has died, and its finalizer has yet to run.
};

typedef struct error *finalizable_visitor(void *context, const struct finalizable *finalizable);

enum memory_owner {
    OWNER_OBJECTS,
    OWNER_HEAP_FREE,
    OWNER_HEAP, // This is objects and free space together, where the heap cannot be walked.
    OWNER_COLLECTOR,
    OWNER_TYPES,
    OWNER_CODE,
    OWNER_STACKS,
    OWNER_DIRECT_BUFFERS,
    OWNER_MALLOC_USED,
    OWNER_MALLOC_FREE,
    OWNER_FILES,
    OWNER_UNEXPLAINED,
    OWNER_COUNT,
};

// The range may take in addresses that are only reserved. All that the collector has reserved for
// objects is claimed as OWNER_HEAP, which core divides.
struct memory_claim {
    struct address_range range;
    enum memory_owner owner;
    const char *part; // This names a part of the owner, as in "card table", or is NULL.
};

typedef struct error *claim_visitor(void *context, const struct memory_claim *claim);

struct collector_facet {
    uint32_t size; // It is sizeof(struct collector_facet), as the plugin was compiled.

    // This describes the collection that is in progress, or else the last one.
    struct error *(*collection)(void *instance, struct collection *collection);

    // This visits the generations, the youngest first, under the names that regions have. It is
    // also called while a process runs.
    struct error *(*generations)(void *instance, generation_visitor *visit, void *context);

    // This visits each object that has a finalizer which has yet to run.
    struct error *(*finalizable)(void *instance, finalizable_visitor *visit, void *context);

    // This claims the memory that only the runtime knows the use of. Core finds the heap's regions,
    // stacks, malloc's memory, files and executable memory by itself.
    struct error *(*memory)(void *instance, claim_visitor *visit, void *context);

    // This serves a dump that lacks the runtime's variables, so `resolve` may have failed. It
    // prepares what describing, naming and scanning objects needs, and fills in all of the map but
    // its regions. It may be called more than once. If it succeeds for a dump that was cut off,
    // core then calls only it, `describe`, `describe_type`, `scan`, `name_type`, `shape_type`,
    // `string`, `entries` and `close`.
    struct error *(*salvage)(void *instance, struct heap_map *map);
};
