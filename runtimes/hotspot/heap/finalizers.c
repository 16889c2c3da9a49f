#include "runtimes/hotspot/heap/finalizers.h"

#include "runtimes/common/follow.h"
#include "runtimes/common/list_guard.h"

// A Finalizer has a `next` of its own, for the list of all; its Reference's is set once it has
// died.
static struct error *read_finalizer(struct heap *heap, uint64_t address,
                                    struct finalizable *finalizable, uint64_t *next)
{
    struct heap_object finalizer;
    uint64_t queued;
    TRY(heap_read_object(heap, address, &finalizer));
    TRY(object_field_bits(heap, &finalizer, "referent", &finalizable->object));
    TRY(object_inherited_field(heap, &finalizer, "java.lang.ref.Reference", "next", &queued));
    finalizable->is_ready = queued != 0;
    return object_inherited_field(heap, &finalizer, "java.lang.ref.Finalizer", "next", next);
}

struct error *java_finalizable_each(void *instance, finalizable_visitor *visit, void *context)
{
    struct hotspot *jvm = instance;
    struct heap *heap;
    struct heap_object first;
    TRY(program_heap(jvm->program, &heap));
    TRY(follow_static(heap, "java.lang.ref.Finalizer", "unfinalized", &first));
    uint64_t address = first.address;
    struct list_guard guard = {.items = "finalizers"};
    while (address) {
        struct finalizable finalizable;
        TRY(list_guard_step(&guard, address));
        TRY(program_check_interrupt(jvm->program));
        TRY(read_finalizer(heap, address, &finalizable, &address));
        if (finalizable.object)
            TRY(visit(context, &finalizable));
    }
    return NULL;
}
