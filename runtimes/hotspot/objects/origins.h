// This file says where the code of a type comes from, and whether it is the program's own.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `type_origin` hook of struct objects_facet.
struct error *java_type_origin(void *instance, const struct heap_type *type,
                               struct type_origin *origin) MUST_CHECK;

// The name is the one that the loader was given, or else its class's. The boot loader's address is
// 0.
struct error *java_loader_name(struct hotspot *jvm, struct heap *heap, uint64_t loader,
                               const char **name) MUST_CHECK;

// This is the `is_own_code` hook of struct code_facet.
struct error *java_is_own_code(void *instance, const struct frame *frame, bool *is_own) MUST_CHECK;
