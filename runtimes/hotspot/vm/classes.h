// This file reads the JVM's record of a class, its Klass, and names the class as
// Class.getTypeName() does.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

struct java_class {
    uint64_t address;
    const char *descriptor; // It is as the JVM spells it: "java/lang/String", "[I".
    const char *name;
    int32_t layout; // It is an instance's size or, if negative, an array's shape.

    // fields.c and objects/shapes.c fill these in.
    struct java_field *fields;
    size_t field_count;
    bool has_fields;
    const struct type *record;

    struct cell is_own; // origins.c keeps here whether the class is the program's own.
    uint64_t marker;    // collections.c keeps here the object that stands for null in this class.
};

// The result lives as long as the instance. This fails if the address is no class's.
struct error *class_find(struct hotspot *jvm, uint64_t address, struct java_class **result)
    MUST_CHECK;

// This forgets all classes and their methods, since any may have been unloaded.
void classes_forget(struct hotspot *jvm);

typedef struct error *class_visitor(void *context, uint64_t address);

static inline struct error *classes_each(struct hotspot *jvm, class_visitor *visit, void *context)
{
    return jvm->reader->each_class(jvm, visit, context);
}

static inline struct error *class_follow(struct hotspot *jvm, uint64_t class, enum class_link link,
                                         uint64_t *result)
{
    return jvm->reader->follow_class(jvm, class, link, result);
}

// These two are `read_class` and `each_class` for the JVM's memory.
struct error *klass_read(struct hotspot *jvm, struct java_class *class) MUST_CHECK;
struct error *klasses_each(struct hotspot *jvm, class_visitor *visit, void *context) MUST_CHECK;

// This visits the Method of each method that a class declares. The class must not be an array's.
struct error *class_each_method(struct hotspot *jvm, uint64_t class, address_visitor *visit,
                                void *context) MUST_CHECK;

// This appends the text of one of the JVM's Symbols.
struct error *symbol_append(struct hotspot *jvm, uint64_t address, struct text *text) MUST_CHECK;

// This appends the text of the Symbol at an index of a pool of constants.
struct error *pool_append_symbol(struct hotspot *jvm, uint64_t pool, uint32_t index,
                                 struct text *text) MUST_CHECK;

// This takes one of the JVM's compressed integers from the stream.
uint32_t unsigned5_take(const struct hotspot *jvm, struct cursor *stream);

// This reads the object of the OopHandle at a row, which is 0 if there is none. Old versions have
// the object itself there.
struct error *jvm_read_handle(struct hotspot *jvm, size_t row, uint64_t base, uint64_t *object)
    MUST_CHECK;

// The keeper is the object with which a ClassLoaderData's classes are unloaded: its loader, or the
// java.lang.Class of a hidden class. It is 0 for the JDK's own loaders, which are never unloaded.
struct error *loader_keeper(struct hotspot *jvm, uint64_t loader, uint64_t *keeper) MUST_CHECK;

// This appends the name of the type in a field's descriptor, such as "[Ljava/lang/String;".
void descriptor_append_name(const char *descriptor, struct text *text);

// The result is NULL unless the descriptor is a primitive's.
const struct type *descriptor_primitive(const char *descriptor);

// This follows a java.lang.Class to its Klass, or with JVM_MIRROR_ARRAY_OFFSET to that of its
// array.
struct error *mirror_read_class(struct hotspot *jvm, uint64_t mirror, size_t field, uint64_t *class)
    MUST_CHECK;

// This finds the class of a method such as "java.lang.Thread.run" by its name alone, so of several
// loaders' classes it gives one. The result is NULL if there is none.
struct error *class_of_function(struct hotspot *jvm, const char *function,
                                const struct java_class **class) MUST_CHECK;

// The JDK's own loaders are never unloaded. The descriptor is that of a loader's class.
bool loader_class_is_built_in(const char *descriptor);
