// This reader gives the classes of an HPROF file, as another gives those in a JVM's memory. A class
// is known by the address of its java.lang.Class.
#pragma once

#include "runtimes/hotspot/hprof/instance.h"

extern const struct jvm_reader hprof_reader;

struct error *dump_find_class(const struct heap_dump *dump, uint64_t address,
                              const struct hprof_class **class) MUST_CHECK;

// The result is NULL if no object is at the address. Any thread may call this.
const struct hprof_class *dump_class_of(const struct heap_dump *dump, uint64_t object);

// This gives the loader with which the class would be unloaded, or 0 if it never is.
uint64_t dump_class_keeper(const struct heap_dump *dump, const struct hprof_class *class);

// These are the hooks `type_origin`, `supertypes` and `loaders` of struct objects_facet.
struct error *dump_type_origin(void *instance, const struct heap_type *type,
                               struct type_origin *origin) MUST_CHECK;
struct error *dump_list_supertypes(void *instance, const struct heap_type *type,
                                   name_visitor *visit, void *context) MUST_CHECK;
struct error *dump_loaders_each(void *instance, struct heap *heap, loader_visitor *visit,
                                void *context, struct partial *partial) MUST_CHECK;
