// The handle map leads to buckets, a bucket to a table for each processor, and a table to segments.
// A segment's handles come in blocks of one kind. A handle that is not in use holds null.

#include <inttypes.h>

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/gc/gc_roots.h"

enum {
    MOST_TABLES = 4096, // No bucket has more tables than this.
    NO_BLOCK = 0xff,
    KIND_COUNTED = 5,
};

// This table is indexed by the collector's HandleType. Higher numbers mark blocks of its own data.
static const struct {
    const char *name;
    enum edge_kind strength;
    bool is_pinning;
} kinds[] = {
    {"weak handle", EDGE_WEAK, false},
    {"long weak handle", EDGE_WEAK, false},
    {"strong handle", EDGE_STRONG, false},
    {"pinned handle", EDGE_STRONG, true},
    {"variable handle", EDGE_STRONG, false},
    {"reference-counted handle", EDGE_STRONG, false},
    {"dependent handle", EDGE_DEPENDENT, false},
    {"async pinned handle", EDGE_STRONG, true},
    {"sized reference handle", EDGE_STRONG, false},
    {"weak COM handle", EDGE_WEAK, false},
    {"weak interior handle", EDGE_WEAK, false},
};

struct handle_walk {
    struct dotnet_gc *gc;
    struct map seen; // It has the tables and segments that have been visited.
    root_visitor *visit;
    void *context;
};

static struct error *broken(uint64_t address)
{
    return error_create(ERROR_CORRUPT, "the handle table at 0x%" PRIx64 " is damaged", address);
}

bool gc_handle_is_counted(const struct root *handle)
{
    return string_equal(handle->name, kinds[KIND_COUNTED].name);
}

// One word has COM's count, the reference tracker's, and between them a mark of destruction.
bool gc_wrapper_is_released(struct dotnet_gc *gc, uint64_t wrapper, uint64_t handle)
{
    const uint64_t destroyed = UINT64_C(1) << 31;
    uint64_t owned;
    uint64_t counts;
    return !error_consume(layout_read_word(&gc->layout, GC_WRAPPER_HANDLE, wrapper, &owned)) &&
           owned == handle &&
           !error_consume(layout_read_word(&gc->layout, GC_WRAPPER_COUNTS, wrapper, &counts)) &&
           (counts & ~destroyed) == 0;
}

// Where ComWrappers is managed code, its handle has an object that points to the wrapper.
static bool holds_released_wrapper(struct dotnet_gc *gc, const struct root *handle)
{
    uint64_t wrapper;
    return !error_consume(
               layout_read_word(&gc->layout, GC_HOLDER_WRAPPER, handle->object, &wrapper)) &&
           gc_wrapper_is_released(gc, wrapper, handle->slot);
}

static struct error *visit_block(struct handle_walk *walk, uint64_t segment, uint64_t block)
{
    struct layout *layout = &walk->gc->layout;
    uint64_t kind;
    uint64_t data_block;
    uint64_t first;
    uint64_t per_block;
    TRY(layout_read(layout, GC_HANDLES_BLOCK_TYPES, segment + block, sizeof(uint8_t), &kind));
    if (kind >= ARRAY_SIZE(kinds))
        return NULL;
    TRY(layout_read(layout, GC_HANDLES_DATA_BLOCKS, segment + block, sizeof(uint8_t), &data_block));
    TRY(layout_get(layout, GC_HANDLES_FIRST, &first));
    TRY(layout_get(layout, GC_HANDLES_PER_BLOCK, &per_block));
    for (uint64_t i = 0; i < per_block; i++) {
        struct root root = {
            .kind = ROOT_HANDLE,
            .strength = kinds[kind].strength,
            .name = kinds[kind].name,
            .is_pinning = kinds[kind].is_pinning,
            .slot = segment + first + (block * per_block + i) * sizeof(uint64_t),
        };
        TRY(target_read_word(walk->gc->target, root.slot, &root.object));
        if (root.object && root.strength == EDGE_DEPENDENT) {
            if (data_block == NO_BLOCK)
                return broken(segment);
            root.key = root.object;
            uint64_t value = segment + first + (data_block * per_block + i) * sizeof(uint64_t);
            TRY(target_read_word(walk->gc->target, value, &root.object));
        }
        if (root.object && kind == KIND_COUNTED && holds_released_wrapper(walk->gc, &root))
            root.strength = EDGE_WEAK;
        if (root.object)
            TRY(walk->visit(walk->context, &root));
    }
    return NULL;
}

static struct error *visit_table(struct handle_walk *walk, uint64_t table)
{
    struct layout *layout = &walk->gc->layout;
    uint64_t segment;
    uint64_t blocks;
    TRY(map_put(&walk->seen, table, walk));
    TRY(layout_get(layout, GC_HANDLES_BLOCK_COUNT, &blocks));
    TRY(layout_read_word(layout, GC_TABLE_SEGMENTS, table, &segment));
    while (segment) {
        uint64_t owner;
        TRY(layout_read_word(layout, GC_HANDLES_TABLE, segment, &owner));
        if (owner != table || map_get(&walk->seen, segment))
            return broken(table);
        TRY(map_put(&walk->seen, segment, walk));
        for (uint64_t block = 0; block < blocks; block++)
            TRY(visit_block(walk, segment, block));
        TRY(layout_read_word(layout, GC_HANDLES_NEXT, segment, &segment));
    }
    return NULL;
}

static bool is_new_table(struct handle_walk *walk, uint64_t table)
{
    uint64_t segment;
    uint64_t owner;
    return !map_get(&walk->seen, table) &&
           !error_consume(
               layout_read_word(&walk->gc->layout, GC_TABLE_SEGMENTS, table, &segment)) &&
           !error_consume(layout_read_word(&walk->gc->layout, GC_HANDLES_TABLE, segment, &owner)) &&
           owner == table;
}

// The server collector has a table for each of the machine's processors, a number that it does not
// publish. There are at least as many as heaps, and beyond those a table is told by its segment.
static struct error *visit_bucket(struct handle_walk *walk, uint64_t bucket)
{
    struct dotnet_gc *gc = walk->gc;
    AUTO_VECTOR gc_heaps heaps = {0};
    uint64_t tables;
    TRY(gc_list_heaps(gc, &heaps));
    TRY(layout_read_word(&walk->gc->layout, GC_BUCKET_TABLES, bucket, &tables));
    for (uint64_t i = 0; i < (gc->is_server ? MOST_TABLES : 1); i++) {
        uint64_t table;
        if (error_consume(target_read_word(gc->target, tables + i * sizeof(table), &table)) ||
            !is_new_table(walk, table))
            return i < heaps.count ? broken(tables) : NULL;
        TRY(visit_table(walk, table));
    }
    return NULL;
}

static struct error *visit_maps(struct handle_walk *walk)
{
    struct layout *layout = &walk->gc->layout;
    uint64_t map;
    uint64_t count;
    TRY(layout_get(layout, GC_MAP_BUCKET_COUNT, &count));
    TRY(layout_read_word(layout, GC_VARS_HANDLE_MAP, walk->gc->variables, &map));
    struct list_guard guard = {.items = "handle maps"};
    while (map) {
        uint64_t buckets;
        TRY(list_guard_step(&guard, map));
        TRY(layout_read_word(layout, GC_MAP_BUCKETS, map, &buckets));
        for (uint64_t i = 0; i < count; i++) {
            uint64_t bucket;
            TRY(target_read_word(walk->gc->target, buckets + i * sizeof(bucket), &bucket));
            if (bucket)
                TRY(visit_bucket(walk, bucket));
        }
        TRY(layout_read_word(layout, GC_MAP_NEXT, map, &map));
    }
    return NULL;
}

struct error *gc_each_handle(struct dotnet_gc *gc, root_visitor *visit, void *context)
{
    struct handle_walk walk = {.gc = gc, .visit = visit, .context = context};
    struct error *error = visit_maps(&walk);
    map_deinit(&walk.seen);
    return error;
}
