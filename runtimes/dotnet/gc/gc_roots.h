// This file lists the roots that the collector itself keeps: its handle tables and its finalizer
// queues.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

// This visits every handle that has an object, and names it by its kind, as in "pinned handle".
struct error *gc_each_handle(struct dotnet_gc *gc, root_visitor *visit, void *context) MUST_CHECK;

// This tells whether the root is a reference-counted handle, as ComWrappers makes.
bool gc_handle_is_counted(const struct root *handle);

// This tells whether the wrapper is the COM wrapper that owns the handle, and native code has no
// reference to it. The handle is weak then.
bool gc_wrapper_is_released(struct dotnet_gc *gc, uint64_t wrapper, uint64_t handle);

// This visits the objects that wait for their finalizers to run.
struct error *gc_each_finalizer_root(struct dotnet_gc *gc, root_visitor *visit, void *context)
    MUST_CHECK;

// This is the `finalizable` of struct collector_facet.
struct error *gc_each_finalizable(void *instance, finalizable_visitor *visit, void *context)
    MUST_CHECK;
