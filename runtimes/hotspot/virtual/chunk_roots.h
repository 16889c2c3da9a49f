// This file finds what the frames of virtual threads that are not running refer to.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// Without the maps, every word of a chunk's frames is searched.
bool chunks_have_maps(struct hotspot *jvm);

// This visits whatever a chunk's frames may refer to, as roots that depend on the chunk.
struct error *chunks_each_root(struct hotspot *jvm, struct heap *heap, root_visitor *visit,
                               void *context) MUST_CHECK;

// This is the `unlisted_references` hook of struct objects_facet.
struct error *chunk_each_reference(void *instance, struct heap *heap,
                                   const struct heap_object *object, reference_visitor *visit,
                                   void *context) MUST_CHECK;
