// This file reads the classes of an HPROF file, with their fields and their statics.
#pragma once

#include "runtimes/hotspot/hprof/file/records.h"

struct hprof_field {
    const char *name;
    uint8_t code;
    bool is_in_class_object; // image.c sets this for a static that is a field of java.lang.Class.
    uint32_t offset;         // image.c sets where the field is in what it shows.
    uint64_t value;          // Only a static has a value, in which a reference is an id.
};

struct hprof_fields {
    struct hprof_field *items;
    size_t count;
};

// HotSpot lists what its own records of a class hold among the statics, under names in brackets.
static inline bool hprof_field_is_added(const struct hprof_field *field)
{
    return field->name[0] == '<';
}

// These count the values of an instance, or the statics of a class.
struct hprof_extent {
    uint32_t references;
    uint32_t primitive_bytes;
};

static inline uint32_t hprof_extent_size(struct hprof_extent extent, unsigned reference_size)
{
    return extent.references * reference_size + extent.primitive_bytes;
}

struct hprof_class {
    uint64_t id;            // For an array of primitives that the file does not list, it is 0.
    uint32_t number;        // The numbers count from 1, without gaps.
    const char *descriptor; // It is as the JVM spells it: "java/lang/String", "[I".
    uint8_t element;        // This is the code of an array's elements, and else 0.
    struct hprof_class *parent;
    uint64_t loader; // These three are ids.
    uint64_t signers;
    uint64_t domain;
    struct hprof_fields fields; // These are the ones that the class itself declares.
    struct hprof_fields statics;
    struct hprof_extent instance; // This takes in the ancestors' fields.
    struct hprof_extent static_extent;

    // The index fills in the rest. `size` is an instance's, or that of an array's header.
    uint64_t address; // Its java.lang.Class is here.
    uint32_t size;
    uint64_t count;
    uint64_t bytes;
};

struct hprof_class_slot {
    uint64_t id;
    struct hprof_class *class; // It is NULL in an empty slot.
};

// A zeroed record is empty.
struct hprof_classes {
    VECTOR(struct hprof_class *) all; // Each is at its number, after a NULL.
    struct hprof_class_slot *slots;   // They are a sparse hash table.
    unsigned shift;
    struct map by_descriptor;    // It has the classes of the bootstrap loader.
    struct hprof_class *mirrors; // This is java.lang.Class.
    struct arena arena;
};

struct error *hprof_classes_init(struct hprof_classes *classes, struct program *program,
                                 const struct hprof_records *records) MUST_CHECK;
void hprof_classes_deinit(struct hprof_classes *classes);

// The id is as in struct hprof_object. The result is NULL if no class has it.
static inline struct hprof_class *hprof_find_class(const struct hprof_classes *classes, uint64_t id)
{
    size_t place = hash_number(id) >> classes->shift;
    while (UNLIKELY(classes->slots[place].id != id) && classes->slots[place].class)
        place = (place + 1) & (UINT64_MAX >> classes->shift);
    return classes->slots[place].class;
}

#define hprof_each_class(class, classes)                                                           \
    for (struct hprof_class **each_ = (classes)->all.items + 1, *class;                            \
         each_ < (classes)->all.items + (classes)->all.count && ((class) = *each_); each_++)
