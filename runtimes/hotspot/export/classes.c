// This file writes an export's classes.

#include "runtimes/hotspot/export/exporter.h"

#define HELD_NAME "<class_data>"

enum {
    SPARE_ID_SPACING = 1 << 12,
    MOST_HELD = 1 << 15, // A class has at most 65,535 statics.
};

uint8_t export_code_of(const struct type *type)
{
    for (const char *letter = HPROF_PRIMITIVES; *letter; letter++) {
        if (descriptor_primitive(letter) == type)
            return (uint8_t)(HPROF_FIRST_PRIMITIVE + (letter - HPROF_PRIMITIVES));
    }
    return HPROF_REFERENCE;
}

static struct error *declare_names(struct exporter *exporter, const struct exported_class *exported)
{
    struct hprof_stream *stream = &exporter->stream;
    const struct java_class *class = exported->class;
    for (size_t i = 0; i < class->field_count; i++)
        TRY(hprof_declare_string(stream, class->fields[i].name));
    TRY(hprof_declare_string(stream, class->descriptor));
    hprof_put(stream, exported->serial, sizeof(uint32_t));
    hprof_put(stream, exported->id, HPROF_ID);
    hprof_put(stream, HPROF_EMPTY_TRACE, sizeof(uint32_t));
    hprof_put(stream, hprof_string_id(stream, class->descriptor), HPROF_ID);
    return hprof_end_record(stream, HPROF_LOAD_CLASS, 0);
}

static struct error *declare_class_fields(struct exporter *exporter)
{
    struct java_class *class;
    uint64_t statics;
    TRY(hprof_declare_string(&exporter->stream, HELD_NAME));
    TRY(class_find_statics(exporter->jvm, exporter->jvm->mirror_class, &class, &statics));
    for (size_t i = 0; i < class->field_count; i++) {
        const struct java_field *field = &class->fields[i];
        if (field->is_static || field->type->kind != TYPE_REFERENCE)
            continue;
        char *name =
            ALLOCATED(arena_format(&exporter->arena, HPROF_CLASS_FIELD "%s>", field->name));
        TRY(hprof_declare_string(&exporter->stream, name));
        TRY(map_put(&exporter->class_fields, field->offset, name));
    }
    return NULL;
}

struct mirror_reading {
    const struct exporter *exporter;
    struct exported_class *exported;
};

static struct error *hold_field(void *context, struct reference reference)
{
    const struct mirror_reading *reading = context;
    const char *name = map_get(&reading->exporter->class_fields, reference.offset);
    return reference.target == reading->exported->loader || reference.kind == EDGE_OWNER
               ? NULL
               : vector_push(&reading->exported->held,
                             (struct held_object){name ? name : HELD_NAME, reference.target});
}

static struct error *read_mirror(struct exporter *exporter, struct exported_class *exported)
{
    struct heap_object mirror;
    TRY(class_follow(exporter->jvm, exported->class->address, LINK_MIRROR, &exported->mirror));
    if (!exported->mirror ||
        error_consume(heap_read_object(exporter->heap, exported->mirror, &mirror))) {
        exported->id = exporter->spare_id += SPARE_ID_SPACING;
        exported->mirror = 0;
        return NULL;
    }
    exported->id = exported->mirror;
    return object_read_references(exporter->heap, &mirror, hold_field,
                                  &(struct mirror_reading){exporter, exported});
}

static struct error *declare_class(struct exporter *exporter, uint64_t address, unsigned depth)
{
    struct hotspot *jvm = exporter->jvm;
    if (!address || map_get(&exporter->by_address, address))
        return NULL;
    if (depth > DEEPEST_TYPE)
        return error_create(ERROR_CORRUPT,
                            "a class has ancestors without end; `verify` checks the heap");
    struct exported_class *exported =
        ALLOCATED(arena_new(&exporter->arena, struct exported_class, 1));
    uint64_t parent = jvm->object_class;
    uint64_t statics;
    TRY(class_find_statics(jvm, address, &exported->class, &statics));
    const struct java_class *class = exported->class;
    if (class->layout >= 0)
        TRY(class_follow(jvm, address, LINK_PARENT, &parent));
    TRY(declare_class(exporter, parent, depth + 1));
    TRY(vector_push(&exporter->classes, exported));
    TRY(class_follow(jvm, address, LINK_LOADER, &exported->loader));
    TRY(read_mirror(exporter, exported));
    exported->serial = (uint32_t)exporter->classes.count;
    exported->parent = parent ? map_get(&exporter->by_address, parent) : NULL;
    exported->field_bytes = exported->parent ? exported->parent->field_bytes : 0;
    for (size_t i = 0; i < class->field_count; i++)
        exported->field_bytes +=
            class->fields[i].is_static ? 0 : export_size_of(class->fields[i].type);
    TRY(map_put(&exporter->by_address, address, exported));
    TRY(map_put(&exporter->by_mirror, exported->id, exported));
    if (exported->loader && exported->mirror)
        TRY(map_put(&exporter->by_loader, exported->loader, exported));
    return declare_names(exporter, exported);
}

static struct error *declare_loaded_class(void *context, uint64_t address)
{
    return declare_class(context, address, 0);
}

struct error *export_declare_classes(struct exporter *exporter)
{
    const struct heap_map *map = heap_description(exporter->heap);
    exporter->spare_id =
        map->regions.count ? align_up(vector_last(&map->regions)->end, SPARE_ID_SPACING) : 0;
    TRY(declare_class_fields(exporter));
    TRY(classes_each(exporter->jvm, declare_loaded_class, exporter));
    const struct heap_type *type;
    for (size_t index = 0; (type = heap_type_at(exporter->heap, index)); index++)
        TRY(type->is_free ? NULL : declare_class(exporter, type->id, 0));
    return NULL;
}

struct error *export_add_held(struct exporter *exporter, uint64_t key, uint64_t object,
                              bool *is_added)
{
    struct exported_class *holder = map_get(&exporter->by_mirror, key);
    const struct exported_class *held = map_get(&exporter->by_mirror, object);
    holder = holder ? holder : map_get(&exporter->by_loader, key);
    // A reader takes a class to live as long as its loader.
    *is_added = held && held->loader == key;
    if (*is_added || !holder || holder->held.count >= MOST_HELD)
        return NULL;
    *is_added = true;
    return vector_push(&holder->held, (struct held_object){HELD_NAME, object});
}

static size_t count_fields(const struct java_class *class, bool statics)
{
    size_t count = 0;
    for (size_t i = 0; i < class->field_count; i++)
        count += class->fields[i].is_static == statics;
    return count;
}

static void put_field(struct hprof_stream *stream, const char *name, uint8_t code)
{
    hprof_put(stream, hprof_string_id(stream, name), HPROF_ID);
    hprof_put(stream, code, 1);
}

static struct error *put_statics(struct exporter *exporter, const struct exported_class *exported)
{
    struct java_class *class;
    uint64_t statics;
    TRY(class_find_statics(exporter->jvm, exported->class->address, &class, &statics));
    size_t own = statics ? count_fields(class, true) : 0;
    size_t added = min_u64(exported->held.count, UINT16_MAX - own);
    hprof_put(&exporter->stream, own + added, sizeof(uint16_t));
    for (size_t i = 0; own > 0 && i < class->field_count; i++) {
        const struct java_field *field = &class->fields[i];
        uint8_t stored[sizeof(uint64_t)];
        if (!field->is_static)
            continue;
        put_field(&exporter->stream, field->name, export_code_of(field->type));
        TRY(target_read(exporter->jvm->target, statics + field->offset, field->type->size, stored));
        export_put_value(exporter, field->type, stored);
    }
    for (size_t i = 0; i < added; i++) {
        put_field(&exporter->stream, exported->held.items[i].name, HPROF_REFERENCE);
        hprof_put(&exporter->stream, exported->held.items[i].object, HPROF_ID);
    }
    return NULL;
}

static struct error *put_class(struct exporter *exporter, const struct exported_class *exported)
{
    struct hprof_stream *stream = &exporter->stream;
    const struct java_class *class = exported->class;
    uint64_t domain = 0;
    if (exported->mirror)
        TRY(error_keep_fatal(class_follow(exporter->jvm, class->address, LINK_DOMAIN, &domain)));
    hprof_put(stream, HPROF_CLASS, 1);
    hprof_put(stream, exported->id, HPROF_ID);
    hprof_put(stream, HPROF_EMPTY_TRACE, sizeof(uint32_t));
    hprof_put(stream, exported->parent ? exported->parent->id : 0, HPROF_ID);
    hprof_put(stream, exported->loader, HPROF_ID);
    hprof_put(stream, 0, HPROF_ID); // Its signers are among what it holds.
    hprof_put(stream, domain, HPROF_ID);
    text_repeat(&stream->pending, '\0', 2 * (size_t)HPROF_ID); // Two ids are reserved.
    hprof_put(stream, exported->field_bytes, sizeof(uint32_t));
    hprof_put(stream, 0, sizeof(uint16_t)); // The class has no constants.
    TRY(put_statics(exporter, exported));
    hprof_put(stream, count_fields(class, false), sizeof(uint16_t));
    for (size_t i = 0; i < class->field_count; i++) {
        if (!class->fields[i].is_static)
            put_field(stream, class->fields[i].name, export_code_of(class->fields[i].type));
    }
    return hprof_end_full_segment(stream);
}

struct error *export_put_classes(struct exporter *exporter)
{
    vector_each (exported, &exporter->classes)
        TRY(put_class(exporter, *exported));
    return NULL;
}
