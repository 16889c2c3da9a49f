#include "runtimes/hotspot/objects/type_list.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/objects/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"

struct type_listing {
    struct hotspot *jvm;
    name_visitor *visit;
    void *context;
    struct partial *partial;
};

static struct error *list_class(void *context, uint64_t address)
{
    const struct type_listing *listing = context;
    struct java_class *class;
    struct error *error = class_find(listing->jvm, address, &class);
    return error ? partial_go_on_without(listing->partial, "classes", error)
                 : listing->visit(listing->context, class->name);
}

struct error *java_list_types(void *instance, name_visitor *visit, void *context,
                              struct partial *partial)
{
    return classes_each(instance, list_class,
                        &(struct type_listing){instance, visit, context, partial});
}

static struct error *list_supertype(const struct type_listing *listing, uint64_t address)
{
    struct java_class *class;
    TRY(class_find(listing->jvm, address, &class));
    return listing->visit(listing->context, class->name);
}

// The secondary supertypes take in every interface.
struct error *java_list_supertypes(void *instance, const struct heap_type *type,
                                   name_visitor *visit, void *context)
{
    struct hotspot *jvm = instance;
    struct type_listing listing = {.jvm = jvm, .visit = visit, .context = context};
    struct list_guard guard = {.items = "base classes"};
    uint64_t class;
    uint64_t array;
    uint64_t count;
    TRY(class_follow(jvm, type->id, LINK_PARENT, &class));
    while (class) {
        TRY(list_guard_step(&guard, class));
        TRY(list_supertype(&listing, class));
        TRY(class_follow(jvm, class, LINK_PARENT, &class));
    }
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_SECONDARY_SUPERS, type->id, &array));
    TRY(layout_read(&jvm->layout, JVM_METADATA_ARRAY_LENGTH, array, sizeof(int32_t), &count));
    for (uint64_t i = 0; i < min_u64(count, UINT16_MAX); i++) {
        TRY(layout_read_word(&jvm->layout, JVM_CLASS_ARRAY_DATA, array + i * sizeof(class),
                             &class));
        TRY(list_supertype(&listing, class));
    }
    return NULL;
}
