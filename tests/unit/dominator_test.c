#include <string.h>

#include "core/heap/digraph/dominators.h"
#include "core/heap/digraph/semi_nca.h"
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
    RING, // Its nodes refer to both neighbours, which no number of sweeps would settle.
    SHAPE_COUNT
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
    if (shape == CHAIN || shape == FAN || shape == RING)
        return below(seed, 5) == 0;
    return below(seed, shape == DENSE ? 8 : 4);
}

static void make_sample(uint64_t *seed, enum shape shape, struct storage *storage,
                        struct digraph *graph)
{
    static struct edge edges[MOST_NODES * MOST_NODES];
    uint32_t objects = 1 + below(seed, MOST_NODES - MOST_ROOTS);
    uint32_t roots = 1 + below(seed, below(seed, 2) ? MOST_ROOTS : 2);
    *graph = (struct digraph){objects + roots, objects, objects + below(seed, roots + 1),
                              .targets = NULL};
    uint32_t count = 0;
    for (uint32_t node = 0; node < objects + roots; node++) {
        if ((shape == CHAIN || shape == RING) && node + 1 < objects)
            edges[count++] = (struct edge){node, node + 1};
        if (shape == RING && node < objects && below(seed, 10) > 0)
            edges[count++] = (struct edge){node, (node + objects - 1) % objects};
        uint32_t degree = random_degree(seed, shape, objects) + (node >= objects);
        for (; degree > 0; degree--)
            edges[count++] = (struct edge){node, below(seed, objects)};
    }
    assert_succeeds(digraph_add_edges(graph, storage, edges, count));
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
    for (unsigned i = 0; i < GRAPHS; i++) {
        struct digraph graph;
        struct dominator_tree tree;
        make_sample(&seed, i % SHAPE_COUNT, &storage, &graph);
        storage.is_short = !storage.is_short;
        assert_succeeds(
            dominator_tree_build(&graph, &(struct resources){&storage, &progress, 1}, &tree));
        check_against_definition(&graph, &tree);
        dominator_tree_deinit(&tree);
        digraph_deinit(&graph);
    }
}

// Semi-NCA alone is the reference here, on a graph that is shared out among workers, and whose
// arrays go in and out of files.
TEST(a_large_graph_with_and_without_memory)
{
    enum {
        NODES = 600000,
        EDGES = 3 * NODES / 2,
    };
    for (unsigned is_short = 0; is_short <= 1; is_short++) {
        uint64_t seed = 5;
        struct storage storage = {.measured = true, .memory_left = is_short ? 6 * MIB : 1024 * MIB};
        struct progress progress = {0};
        struct resources resources = {&storage, &progress, 3};
        struct digraph graph = {NODES + 1, NODES, NODES + 1, .targets = NULL};
        AUTO_FREE struct edge *edges = calloc(EDGES, sizeof(*edges));
        edges[0] = (struct edge){NODES, 0};
        for (uint32_t i = 1; i < EDGES; i++) {
            uint32_t target = i < NODES ? i : below(&seed, NODES);
            uint32_t near = target - below(&seed, (uint32_t)min_u64(target, 40)) - (target > 0);
            uint32_t far = below(&seed, i < NODES ? i : NODES);
            edges[i] = (struct edge){below(&seed, 8) ? near : i % 3 ? far : 0, target};
        }
        assert_succeeds(storage_expect(&storage, 20 * MIB));
        assert_succeeds(digraph_add_edges(&graph, &storage, edges, EDGES));
        struct dominator_tree tree;
        AUTO_STORED uint32_t *expected = NULL;
        assert_succeeds(dominator_tree_build(&graph, &resources, &tree));
        assert_succeeds(semi_nca_solve(&graph, &resources, &expected));
        assert_int_equal(tree.size, NODES + 2);
        for (uint32_t position = 1; position < tree.size; position++) {
            each_child (child, &tree, position)
                assert_int_equal(expected[tree.node_at[child]], tree.node_at[position]);
        }
        dominator_tree_deinit(&tree);
        digraph_deinit(&graph);
    }
}

TEST(sums_of_small_and_large_amounts)
{
    enum {
        COUNT = 3000
    };
    uint64_t seed = 6;
    uint64_t expected[COUNT + 1] = {0};
    struct storage storage = {0};
    struct amounts amounts;
    struct sums sums;
    assert_succeeds(amounts_init(&amounts, &storage, COUNT));
    for (uint32_t i = 0; i < COUNT; i++) {
        uint64_t amount =
            below(&seed, 200) ? below(&seed, 4000) : next_random(&seed) >> (i % 32 + 20);
        assert_succeeds(amounts_set(&amounts, i, amount));
        expected[i + 1] = expected[i] + amount;
    }
    assert_succeeds(amounts_add_up(&amounts, &storage, &sums));
    sums_raise_last(&sums);
    expected[COUNT]++;
    for (uint32_t i = 0; i <= COUNT; i++)
        assert_int_equal(sum_before(&sums, i), expected[i]);
    amounts_deinit(&amounts);
    sums_deinit(&sums);
}

// Each link of a list has an item that the root holds too. A recursive search would overflow its
// stack here, and a plain climb to each item's dominator would take hours.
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
    AUTO_FREE struct edge *edges = calloc(3 * LINKS, sizeof(*edges));
    uint32_t count = 0;
    for (uint32_t link = 0; link < LINKS; link++) {
        edges[count++] = (struct edge){link ? link - 1 : ROOT, link};
        edges[count++] = (struct edge){link, LINKS + link};
        edges[count++] = (struct edge){ROOT, LINKS + link};
    }
    assert_succeeds(digraph_add_edges(&graph, &storage, edges, count));

    struct dominator_tree tree;
    assert_succeeds(
        dominator_tree_build(&graph, &(struct resources){&storage, &progress, 2}, &tree));
    for (uint32_t link = 0; link < LINKS; link++)
        assert_int_equal(tree.extent[tree.position[link]], LINKS - link);
    dominator_tree_deinit(&tree);
    digraph_deinit(&graph);
}

int run_dominator_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dominators_match_their_definition),
        cmocka_unit_test(a_large_graph_with_and_without_memory),
        cmocka_unit_test(sums_of_small_and_large_amounts),
        cmocka_unit_test(a_long_list_of_shared_items),
    };
    return cmocka_run_group_tests_name("dominators", tests, NULL, NULL);
}
