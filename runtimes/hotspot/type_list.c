#include "runtimes/hotspot/type_list.h"

#include "runtimes/hotspot/classes.h"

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
