// This is what the parts of an export share: classes.c, objects.c and threads.c each write theirs.
#pragma once

#include "runtimes/hotspot/export/stream.h"
#include "runtimes/hotspot/hprof/file/segments.h"
#include "runtimes/hotspot/vm/fields.h"

struct held_object {
    const char *name;
    uint64_t object;
};

// This is a class as the file has it. Its java.lang.Class is its id, and no instance of its own.
struct exported_class {
    struct java_class *class;
    uint64_t id;
    uint64_t mirror; // It is 0 for an archived class that was never loaded.
    uint64_t loader;
    uint32_t serial;
    const struct exported_class *parent;
    uint64_t field_bytes; // It counts an instance's fields, with those of its ancestors.

    // The format has no place for what a class holds besides its statics, so these are added to
    // them.
    VECTOR(struct held_object) held;
};

struct exporter {
    struct hotspot *jvm;
    struct heap *heap;
    struct heap_export *job;
    struct partial *partial;
    struct hprof_stream stream;
    struct arena arena;

    VECTOR(struct exported_class *) classes;
    struct map by_address;
    struct map by_mirror;
    struct map by_loader;    // It has one class of each.
    struct map class_fields; // By its offset, a field of java.lang.Class has its name as a static.
    uint64_t spare_id;       // No object is at or above this address.

    VECTOR(struct hprof_root) roots; // They follow the objects.
    struct window spare;
};

struct error *export_declare_classes(struct exporter *exporter) MUST_CHECK;
struct error *export_put_classes(struct exporter *exporter) MUST_CHECK;
struct error *export_put_objects(struct exporter *exporter) MUST_CHECK;

// This adds the object to what the class, or a class of the loader, at `key` holds. The result
// says whether there was such a class, with room.
struct error *export_add_held(struct exporter *exporter, uint64_t key, uint64_t object,
                              bool *is_added) MUST_CHECK;

// This writes the threads' stacks, and keeps the roots for export_put_roots().
struct error *export_declare_threads(struct exporter *exporter) MUST_CHECK;
struct error *export_put_roots(struct exporter *exporter) MUST_CHECK;

uint8_t export_code_of(const struct type *type);

static inline size_t export_size_of(const struct type *type)
{
    return type->kind == TYPE_REFERENCE ? HPROF_ID : type->size;
}

static inline void export_put_value(struct exporter *exporter, const struct type *type,
                                    const uint8_t *stored)
{
    uint64_t bits = 0;
    memcpy(&bits, stored, type->size);
    if (type->kind == TYPE_REFERENCE)
        bits = reference_decode(type->encoding, bits);
    hprof_put(&exporter->stream, bits, export_size_of(type));
}
