#include <string.h>

#include "core/heap/graph/dominators.h"
#include "tests/unit/unit.h"

enum {
    GRAPHS = 5000,
    MOST_NODES = 90,
    MOST_ROOTS = 12,
};

enum shape {
    SPARSE,
    DENSE,
    CHAIN,
    FAN,
    SHAPE_COUNT
};

struct sample {
    struct digraph graph;
    uint32_t first_edge[MOST_NODES + 1];
    uint32_t targets[MOST_NODES * MOST_NODES];
};

static uint32_t below(uint64_t *seed, uint32_t limit)
{
    uint64_t fraction = next_random(seed) >> 32;
    return (uint32_t)(fraction * limit >> 32);
}

static uint32_t random_degree(uint64_t *seed, enum shape shape, uint32_t objects)
{
    if (shape == FAN && below(seed, 20) == 0)
        return objects;
    if (shape == CHAIN || shape == FAN)
        return below(seed, 5) == 0;
    return below(seed, shape == DENSE ? 8 : 4);
}

static void make_sample(uint64_t *seed, enum shape shape, struct sample *sample)
{
    uint32_t objects = 1 + below(seed, MOST_NODES - MOST_ROOTS);
    uint32_t roots = 1 + below(seed, below(seed, 2) ? MOST_ROOTS : 2);
    sample->graph = (struct digraph){objects + roots, objects, objects + below(seed, roots + 1),
                                     sample->first_edge, sample->targets};
    uint32_t edges = 0;
    for (uint32_t node = 0; node < objects + roots; node++) {
        sample->first_edge[node] = edges;
        if (shape == CHAIN && node + 1 < objects)
            sample->targets[edges++] = node + 1;
        uint32_t degree = random_degree(seed, shape, objects) + (node >= objects);
        for (; degree > 0; degree--)
            sample->targets[edges++] = below(seed, objects);
    }
    sample->first_edge[objects + roots] = edges;
}

static void mark(const struct digraph *graph, uint32_t node, const bool *blocked, bool *reached)
{
    if (blocked[node] || reached[node])
        return;
    reached[node] = true;
    each_edge (edge, graph, node)
        mark(graph, graph->targets[edge], blocked, reached);
}

// The definition itself: take a node away, and see what is still reached.
static void reach_without(const struct digraph *graph, uint32_t removed, bool *reached)
{
    bool blocked[MOST_NODES + 1] = {0};
    bool certain[MOST_NODES + 1] = {0};
    for (uint32_t root = graph->first_root; root < graph->first_doubtful_root; root++)
        mark(graph, root, blocked, certain);
    blocked[removed] = certain[removed] = true;
    memset(reached, 0, MOST_NODES * sizeof(*reached));
    for (uint32_t root = graph->first_root; root < graph->node_count; root++)
        mark(graph, root, root < graph->first_doubtful_root ? blocked : certain, reached);
}

static void check_against_definition(const struct digraph *graph, const struct dominator_tree *tree)
{
    bool live[MOST_NODES];
    reach_without(graph, MOST_NODES, live);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t position = tree->position[node];
        assert_int_equal(position != TREE_TOP, live[node]);
        if (!live[node])
            continue;
        assert_int_equal(tree->node_at[position], node);
        bool survives[MOST_NODES];
        reach_without(graph, node, survives);
        for (uint32_t other = 0; other < graph->node_count; other++) {
            uint32_t at = tree->position[other];
            bool is_beneath = at >= position && at < subtree_end(tree, position);
            assert_int_equal(is_beneath, live[other] && !survives[other]);
        }
    }
}

TEST(dominators_match_their_definition)
{
    uint64_t seed = 4;
    struct storage storage = {0};
    struct progress progress = {0};
    struct sample sample;
    for (unsigned i = 0; i < GRAPHS; i++) {
        make_sample(&seed, i % SHAPE_COUNT, &sample);
        struct dominator_tree tree;
        storage.is_short = !storage.is_short;
        assert_succeeds(dominator_tree_build(&sample.graph, &storage, &progress, &tree));
        check_against_definition(&sample.graph, &tree);
        dominator_tree_deinit(&tree);
    }
}

// Each link of a list has an item that the root holds too. A recursive search would overflow its
// stack here, and a plain climber_climb to each item's dominator would take hours.
TEST(a_long_list_of_shared_items)
{
    enum {
        LINKS = 1000000,
        ROOT = 2 * LINKS
    };
    struct storage storage = {0};
    struct progress progress = {0};
    struct digraph graph = {
        .node_count = ROOT + 1, .first_root = ROOT, .first_doubtful_root = ROOT + 1};
    assert_succeeds(storage_new(&storage, ROOT + 2, &graph.first_edge));
    assert_succeeds(storage_new(&storage, 3 * LINKS, &graph.targets));
    uint32_t edges = 0;
    for (uint32_t node = 0; node <= ROOT; node++) {
        graph.first_edge[node] = edges;
        if (node < LINKS)
            graph.targets[edges++] = LINKS + node;
        if (node + 1 < LINKS)
            graph.targets[edges++] = node + 1;
    }
    graph.targets[edges++] = 0;
    for (uint32_t item = LINKS; item < ROOT; item++)
        graph.targets[edges++] = item;
    graph.first_edge[ROOT + 1] = edges;

    struct dominator_tree tree;
    assert_succeeds(dominator_tree_build(&graph, &storage, &progress, &tree));
    for (uint32_t link = 0; link < LINKS; link++)
        assert_int_equal(tree.extent[tree.position[link]], LINKS - link);
    dominator_tree_deinit(&tree);
    digraph_deinit(&graph);
}

int run_dominator_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dominators_match_their_definition),
        cmocka_unit_test(a_long_list_of_shared_items),
    };
    return cmocka_run_group_tests_name("dominators", tests, NULL, NULL);
}
