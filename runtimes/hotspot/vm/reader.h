// A reader gives what the JVM keeps outside its heap: from the JVM's memory, or from a heap dump.
// Code that goes through it, and otherwise reads only objects, serves both.
#pragma once

#include "core/plugin.h"

struct hotspot;
struct java_class;

// Each link is 0 if the class has no such thing.
enum class_link {
    LINK_PARENT,
    LINK_ELEMENT, // This is the innermost element's class, for an array of references.
    LINK_STATICS, // The offsets of static fields count from here.
    LINK_MIRROR,  // This and the next two are objects. The mirror is the java.lang.Class.
    LINK_LOADER,
    LINK_DOMAIN,
};

struct jvm_reader {
    // This fills in the descriptor and the layout of the class that has the record's address.
    struct error *(*read_class)(struct hotspot *jvm, struct java_class *class);

    struct error *(*each_class)(struct hotspot *jvm, address_visitor *visit, void *context);
    struct error *(*follow_class)(struct hotspot *jvm, uint64_t class, enum class_link link,
                                  uint64_t *result);

    // The class is 0 for a primitive's mirror.
    struct error *(*class_of_mirror)(struct hotspot *jvm, uint64_t mirror, uint64_t *class);

    // The class is 0 if the reader cannot tell which has the frame's method.
    struct error *(*class_of_frame)(struct hotspot *jvm, const struct frame *frame,
                                    uint64_t *class);

    // This visits the Method of each method that a class declares, if the reader has those.
    struct error *(*each_method)(struct hotspot *jvm, uint64_t class, address_visitor *visit,
                                 void *context);

    struct error *(*append_symbol)(struct hotspot *jvm, uint64_t address, struct text *text);

    // This gives the own id of the platform thread whose object it is, or 0 if that is not alive.
    struct error *(*thread_id)(struct hotspot *jvm, struct heap *heap,
                               const struct heap_object *thread, uint64_t *id);
};
