#include "core/heap/graph/slot_exceptions.h"

#include "core/heap/walk/index.h"
#include "core/heap/walk/references.h"

static int compare_exceptions(const void *left, const void *right)
{
    const struct slot_exception *a = left;
    const struct slot_exception *b = right;
    return a->object != b->object ? compare_u64(a->object, b->object)
                                  : compare_u64(a->target, b->target);
}

static struct error *add(struct slot_exceptions *exceptions, struct slot_exception exception)
{
    uint64_t bit = slot_exceptions_hash(exception.object);
    exceptions->filter[bit / 64] |= UINT64_C(1) << (bit % 64);
    return vector_push(&exceptions->all, exception);
}

struct error *slot_exceptions_init(struct slot_exceptions *exceptions, struct heap *heap,
                                   const struct roots *roots)
{
    exceptions->heap = heap;
    exceptions->filter = ALLOCATED(calloc((1 << EXCEPTION_FILTER_BITS) / 64, sizeof(uint64_t)));
    vector_each (root, &roots->all) {
        struct heap_object store = {0};
        if (root->strength == EDGE_DEPENDENT)
            TRY(add(exceptions, (struct slot_exception){root->key, root->object, true}));
        else if (root_holds(root) && heap_region_at(heap, root->slot))
            TRY(heap_locate(heap, root->slot, &store, &(struct partial){0}));
        if (store.type)
            TRY(add(exceptions, (struct slot_exception){store.address, root->object, false}));
    }
    vector_sort(&exceptions->all, compare_exceptions);
    return NULL;
}

void slot_exceptions_deinit(struct slot_exceptions *exceptions)
{
    vector_deinit(&exceptions->all);
    free(exceptions->filter);
}

struct listing {
    const struct slot_exception *own; // These are the object's exceptions.
    size_t count;
    bool *is_spent; // Each one that takes an edge away does so once.
    address_visitor *visit;
    void *context;
};

static struct error *list_target(const struct listing *listing, uint64_t target)
{
    size_t end = listing->count ? vector_count_keys_up_to(&listing->own->target, listing->count,
                                                          sizeof(*listing->own), target)
                                : 0;
    for (; end > 0 && listing->own[end - 1].target == target; end--) {
        if (!listing->own[end - 1].is_added && !listing->is_spent[end - 1]) {
            listing->is_spent[end - 1] = true;
            return NULL;
        }
    }
    return listing->visit(listing->context, target);
}

static struct error *list_reference(void *context, struct reference reference)
{
    return reference.kind == EDGE_WEAK ? NULL : list_target(context, reference.target);
}

struct error *slot_exceptions_each_target(const struct slot_exceptions *exceptions,
                                          const struct heap_object *object, const uint8_t *bytes,
                                          address_visitor *visit, void *context)
{
    const struct slot_exception *all = exceptions->all.items;
    size_t first =
        vector_count_keys_up_to(all, exceptions->all.count, sizeof(*all), object->address - 1);
    size_t end = vector_count_keys_up_to(all, exceptions->all.count, sizeof(*all), object->address);
    AUTO_FREE bool *is_spent = ALLOCATED(calloc(end - first + 1, sizeof(*is_spent)));
    struct listing listing = {all + first, end - first, is_spent, visit, context};
    TRY(object_each_reference(exceptions->heap, object, bytes, list_reference, &listing));
    for (size_t i = first; i < end; i++) {
        if (all[i].is_added)
            TRY(list_target(&listing, all[i].target));
    }
    return NULL;
}
