#include "core/heap/walk/sample.h"

#include <inttypes.h>

#include "core/heap/walk/references.h"

enum {
    MOST_OBJECTS = 20000
};

struct sample_check {
    struct heap *heap;
    uint64_t objects;
};

static struct error *check_target(struct heap *heap, uint64_t address)
{
    struct heap_object object;
    struct error *error = heap_region_at(heap, address)
                              ? heap_read_object(heap, address, &object)
                              : error_create(ERROR_CORRUPT, "it is outside the heap");
    return error_wrap(error, "a reference to 0x%" PRIx64 " leads to no object", address);
}

static inline struct error *check_reference(void *context, struct reference reference)
{
    return check_target(context, reference.target);
}

static struct error *check_root(void *context, const struct root *root)
{
    return root->object ? error_wrap(check_target(context, root->object), "%s", root->name) : NULL;
}

static struct error *check_batch(void *context, const struct object_batch *batch)
{
    struct sample_check *check = context;
    struct heap *heap = check->heap;
    AUTO_WINDOW struct window spare = {0};
    for (size_t i = 0; i < batch->count; i++) {
        const struct heap_object *object = &batch->objects[i];
        const char *name = NULL;
        const uint8_t *bytes;
        TRY(program_call(heap->program, "names", name_type, object->type, &name));
        if (!name)
            return error_create(ERROR_CORRUPT, "the type at 0x%" PRIx64 " has no name",
                                object->type->id);
        TRY(object_bytes(heap, object, batch->window, &spare, &bytes));
        TRY(object_each_reference(heap, object, bytes, check_reference, heap));
    }
    check->objects += batch->count;
    return check->objects < MOST_OBJECTS ? NULL : error_stop();
}

struct error *heap_check_sample(struct program *program)
{
    struct sample_check check = {0};
    struct partial damage = {0};
    TRY(program_heap(program, &check.heap));
    struct heap_walk walk = {
        .label = "trying the layout", .visit = check_batch, .context = &check, .in_order = true};
    TRY(error_ignore(heap_walk(check.heap, &walk, &damage), ERROR_STOP));
    if (!is_partial(&damage) && program_offers(program, roots))
        TRY(program->runtime.roots(program->instance, check.heap, check_root, check.heap, &damage));
    if (is_partial(&damage))
        return error_create(ERROR_CORRUPT, "%s", damage.cause);
    return check.objects ? NULL : error_create(ERROR_CORRUPT, "the heap has no objects");
}
