// This file finds static fields. A class keeps those that hold references in an object of their
// own, and the rest in the module's data.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

void statics_destroy(struct statics *statics);

// This is the `statics` of struct objects_facet.
struct error *statics_each(void *instance, static_visitor *visit, void *context,
                           struct partial *partial) MUST_CHECK;

typedef VECTOR(const struct member *) thread_static_members;

// This lists the thread statics of a class from DWARF, in the order of declaration.
struct error *statics_list_per_thread(struct nativeaot *aot, const struct type *class,
                                      thread_static_members *list) MUST_CHECK;
