// The graph says what keeps what alive. An object's node is its rank in address order, and after
// the objects come the holders. Nodes and edges are counted in 32 bits.
//
// Weak references give no edges. A dependent root is an edge from its key. A slot that is a root,
// as a static field is, gives no edge to the object that it happens to lie in. Finding paths drops
// the edge of a stack's word to an object that only other words of that stack lead to.
#pragma once

#include "core/base/bitmap.h"
#include "core/heap/digraph/digraph.h"
#include "core/heap/graph/edge_ranks.h"
#include "core/heap/graph/roots.h"
#include "core/heap/walk/index.h"

// A holder has the roots that people think of as one: a static field, all pinned handles, one
// thread's stack.
struct holder {
    enum root_kind kind;
    const char *name;

    // The roots are in the order of their objects. The holder of the frozen objects has none, nor
    // has the last holder, if it stands for the objects that a collection was moving.
    const struct root *roots;

    size_t root_count;
    bool is_possible;
    bool is_unlisted; // It is the last holder, has no roots, and gets its edges from unlisted.h.
};

static inline bool holder_is_thread(const struct holder *holder)
{
    return holder->roots && root_is_thread(holder->roots);
}

static inline bool holder_is_moving_objects(const struct holder *holder)
{
    return holder->is_possible && !holder->roots && !holder->is_unlisted;
}

struct graph {
    struct heap *heap;
    const struct roots *roots;
    struct digraph edges;          // Its roots are the holders, and those on stacks are doubtful.
    VECTOR(struct holder) holders; // The holders are in the order of blame.
    uint32_t *ranks;               // This has the `ranks` of all runs, one after another.
    const struct library_rule **rules; // Each type has a rule, which has no roles if none matched.
    size_t type_count;

    // This has the index of each node's type, until the search for paths takes it.
    uint16_t *node_types;

    struct partial omissions;
    struct arena arena;
};

static inline struct resources heap_resources(struct heap *heap)
{
    const struct program_options *options = &heap->program->options;
    return (struct resources){&heap->storage, options->progress, options->workers};
}

void graph_destroy(struct graph *graph);

// These three give NO_NODE unless an object starts at the address, which the run must hold.
static inline uint32_t node_in_run(const struct graph *graph, const struct heap_run *run,
                                   uint64_t address)
{
    if (!run_starts_object(graph->heap, run, address))
        return NO_NODE;
    uint64_t bit = (address - run->start) >> graph->heap->alignment_shift;
    return run->ranks[bit / 64] + bitmap_rank_in_word(run->starts, bit);
}

// This is quicker, given the node of the object just before the address. `previous` may be NO_NODE.
static inline uint32_t node_after(const struct graph *graph, const struct heap_run *run,
                                  uint64_t address, uint32_t previous)
{
    bool follows = previous != NO_NODE && run_starts_object(graph->heap, run, address);
    return LIKELY(follows) ? previous + 1 : node_in_run(graph, run, address);
}

uint32_t node_at(const struct graph *graph, uint64_t address);

// This finds the node at an address that a user gave, or says why there is none.
struct error *node_of_object(const struct graph *graph, uint64_t address, uint32_t *node)
    MUST_CHECK;

// The node must be an object's.
uint64_t node_address(const struct graph *graph, uint32_t node);
struct error *node_object(const struct graph *graph, uint32_t node, struct heap_object *object)
    MUST_CHECK;

// The result is NULL if the node is an object's.
static inline const struct holder *node_holder(const struct graph *graph, uint32_t node)
{
    uint32_t first = graph->edges.first_root;
    return node >= first ? &graph->holders.items[node - first] : NULL;
}

// This gives the name of the holder's root that refers to this object.
const char *holder_root_name(const struct holder *holder, uint64_t object);

// Frozen objects are part of the program's image, and are never collected.
static inline bool region_is_frozen(const struct heap_region *region)
{
    return string_equal(region->generation, "frozen");
}
