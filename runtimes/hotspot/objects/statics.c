#include "runtimes/hotspot/objects/statics.h"

#include "runtimes/hotspot/vm/fields.h"

struct static_listing {
    struct hotspot *jvm;
    static_visitor *visit;
    void *context;
    struct partial *partial;
};

static struct error *list_statics(void *context, uint64_t address)
{
    const struct static_listing *listing = context;
    struct java_class *class;
    uint64_t mirror;
    struct error *error = class_find_statics(listing->jvm, address, &class, &mirror);
    if (error) {
        partial_add(listing->partial, address, 0, "some classes are left out: %s", error->message);
        return error_keep_fatal(error);
    }
    for (size_t i = 0; mirror && i < class->field_count; i++) {
        const struct java_field *field = &class->fields[i];
        struct static_field shown = {.owner = class->name,
                                     .name = field->name,
                                     .value = value_at(field->type, mirror + field->offset)};
        if (field->is_static)
            TRY(listing->visit(listing->context, &shown));
    }
    return NULL;
}

struct error *java_statics_each(void *instance, static_visitor *visit, void *context,
                                struct partial *partial)
{
    // Without its heap, a collector's references cannot be decoded either.
    struct hotspot *jvm = instance;
    struct heap *heap;
    TRY(program_heap(jvm->program, &heap));
    return classes_each(jvm, list_statics, &(struct static_listing){jvm, visit, context, partial});
}
