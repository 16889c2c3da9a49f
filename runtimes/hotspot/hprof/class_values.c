#include "runtimes/hotspot/hprof/class_values.h"

#include "runtimes/hotspot/hprof/reader.h"

enum {
    MOST_SEARCHED = 1 << 10
};

struct loader_search {
    struct map seen;
    VECTOR(uint64_t) queue;
};

static void loader_search_deinit(struct loader_search *search)
{
    map_deinit(&search->seen);
    vector_deinit(&search->queue);
}

static struct error *enqueue(void *context, struct reference reference)
{
    struct loader_search *search = context;
    if (reference.kind == EDGE_WEAK || search->queue.count == MOST_SEARCHED ||
        map_get(&search->seen, reference.target))
        return NULL;
    TRY(map_put(&search->seen, reference.target, search));
    return vector_push(&search->queue, reference.target);
}

// This finds the nearest loader that can be unloaded, and that the map leads to, or else gives 0.
// The map may be that of one of its classes, and as a root it would seem to keep that loader alive.
static struct error *find_loader(const struct heap_dump *dump, struct heap *heap, uint64_t map,
                                 uint64_t *loader)
{
    CLEANUP(loader_search_deinit) struct loader_search search = {0};
    *loader = 0;
    TRY(enqueue(&search, (struct reference){.target = map}));
    for (size_t i = 0; i < search.queue.count && !*loader; i++) {
        uint64_t address = search.queue.items[i];
        const struct hprof_class *mirrored = hprof_class_at(&dump->index, address);
        const struct hprof_class *class = mirrored ? mirrored : dump_class_of(dump, address);
        struct heap_object object;
        *loader = class ? dump_class_keeper(dump, class) : 0;
        if (!*loader && !mirrored && !error_consume(heap_read_object(heap, address, &object)) &&
            class && class->element <= HPROF_REFERENCE)
            TRY(error_keep_fatal(object_read_references(heap, &object, enqueue, &search)));
    }
    return NULL;
}

struct error *dump_class_value_roots(struct heap_dump *dump, struct heap *heap, root_visitor *visit,
                                     void *context)
{
    // An export of a core lists each map with its class.
    AUTO_MAP struct map listed = {0};
    hprof_each_class (class, &dump->index.classes) {
        vector_each (field, &class->statics) {
            if (hprof_field_is_added(field))
                TRY(map_put(&listed, field->value, class));
        }
    }
    vector_each (id, &dump->index.stretches.class_value_maps) {
        struct root root = {.kind = ROOT_STATIC,
                            .name = "java.lang.Class.classValueMap",
                            .object = hprof_address(&dump->index, *id)};
        if (map_get(&listed, *id))
            continue;
        TRY(program_check_interrupt(dump->jvm.program));
        TRY(find_loader(dump, heap, root.object, &root.key));
        root.strength = root.key ? EDGE_DEPENDENT : EDGE_STRONG;
        TRY(visit(context, &root));
    }
    return NULL;
}
