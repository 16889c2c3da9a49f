// A loader has a ClassLoaderData, and so has each of its hidden classes that can unload alone.

#include "runtimes/hotspot/objects/loaders.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/objects/origins.h"
#include "runtimes/hotspot/objects/rows.h"
#include "runtimes/hotspot/vm/classes.h"

struct census {
    struct hotspot *jvm;
    struct heap *heap;
    VECTOR(struct loader *) loaders;
    struct map by_object;
    struct arena arena;
};

static void census_deinit(struct census *census)
{
    vector_deinit(&census->loaders);
    map_deinit(&census->by_object);
    arena_deinit(&census->arena);
}

static struct error *add_arena(struct hotspot *jvm, uint64_t arena, uint64_t *bytes)
{
    uint64_t chunk;
    struct list_guard guard = {.items = "chunks of metaspace"};
    if (jvm->traits.has_space_managers) {
        uint64_t words;
        TRY(layout_read_word(&jvm->layout, JVM_MANAGER_USED, arena, &words));
        *bytes += words * sizeof(words);
        return NULL;
    }
    TRY(layout_read_word(&jvm->layout, JVM_ARENA_CHUNKS, arena, &chunk));
    while (chunk) {
        uint64_t used;
        uint64_t committed;
        TRY(list_guard_step(&guard, chunk));
        TRY(layout_read_word(&jvm->layout, JVM_METACHUNK_USED, chunk, &used));
        TRY(layout_read_word(&jvm->layout, JVM_METACHUNK_COMMITTED, chunk, &committed));
        if (used > committed || committed > UINT32_MAX)
            return error_create(ERROR_CORRUPT, "a chunk of metaspace is damaged, or of a JVM that "
                                               "coredig does not know");
        *bytes += used * sizeof(uint64_t);
        TRY(layout_read_word(&jvm->layout, JVM_METACHUNK_NEXT, chunk, &chunk));
    }
    return NULL;
}

static struct error *add_metaspace(struct hotspot *jvm, uint64_t data, uint64_t *bytes)
{
    static const size_t rows[] = {JVM_LOADER_MAIN_ARENA, JVM_LOADER_CLASS_ARENA};
    uint64_t metaspace;
    TRY(layout_read_word(&jvm->layout, JVM_LOADER_METASPACE, data, &metaspace));
    array_each (row, rows) {
        uint64_t arena = 0;
        if (metaspace)
            TRY(layout_read_word(&jvm->layout, *row, metaspace, &arena));
        if (arena)
            TRY(add_arena(jvm, arena, bytes));
    }
    return NULL;
}

static struct error *add_classes(struct hotspot *jvm, uint64_t data, uint64_t *count)
{
    uint64_t class;
    struct list_guard guard = {.items = "classes"};
    TRY(layout_read_word(&jvm->layout, JVM_LOADER_CLASSES, data, &class));
    for (; class; ++*count) {
        TRY(list_guard_step(&guard, class));
        TRY(layout_read_word(&jvm->layout, JVM_CLASS_NEXT, class, &class));
    }
    return NULL;
}

static struct error *find_loader(struct census *census, uint64_t data, struct loader **result)
{
    struct loader loader = {.bytes = cell_size(0)};
    TRY(jvm_read_handle(census->jvm, JVM_LOADER_OBJECT, data, &loader.address));
    *result = map_get(&census->by_object, loader.address);
    if (*result)
        return NULL;
    TRY(java_loader_name(census->jvm, census->heap, loader.address, &loader.name));
    *result = ALLOCATED(arena_copy(&census->arena, &loader, 1, sizeof(loader)));
    TRY(vector_push(&census->loaders, *result));
    return map_put(&census->by_object, loader.address, *result);
}

static struct error *add_data(struct census *census, uint64_t data)
{
    struct hotspot *jvm = census->jvm;
    struct loader *loader;
    uint64_t is_hidden;
    TRY(find_loader(census, data, &loader));
    TRY(layout_read(&jvm->layout, JVM_LOADER_IS_HIDDEN, data, sizeof(bool), &is_hidden));
    if (!is_hidden)
        TRY(loader_keeper(jvm, data, &loader->keeper));
    struct error *error = add_classes(jvm, data, &loader->types);
    if (!error)
        error = add_metaspace(jvm, data, &loader->bytes.bits);
    if (error)
        loader->bytes = cell_unknown();
    return error;
}

struct error *java_loaders_each(void *instance, struct heap *heap, loader_visitor *visit,
                                void *context, struct partial *partial)
{
    struct hotspot *jvm = instance;
    CLEANUP(census_deinit) struct census census = {.jvm = jvm, .heap = heap};
    struct list_guard guard = {.items = "class loaders"};
    uint64_t data;
    TRY(layout_read_word(&jvm->layout, JVM_LOADERS, 0, &data));
    while (data) {
        TRY(list_guard_step(&guard, data));
        TRY(program_check_interrupt(jvm->program));
        TRY(partial_go_on_without(partial, "class loaders", add_data(&census, data)));
        TRY(layout_read_word(&jvm->layout, JVM_LOADER_NEXT, data, &data));
    }
    vector_each (loader, &census.loaders)
        TRY(visit(context, *loader));
    return NULL;
}
