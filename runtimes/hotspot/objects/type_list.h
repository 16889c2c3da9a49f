// This file names the loaded classes, for the `type_names` hook of struct objects_facet, and the
// supertypes of each.
#pragma once

#include "core/plugin.h"

struct error *java_list_types(void *instance, name_visitor *visit, void *context,
                              struct partial *partial) MUST_CHECK;

// This is the `supertypes` hook of struct objects_facet.
struct error *java_list_supertypes(void *instance, const struct heap_type *type,
                                   name_visitor *visit, void *context) MUST_CHECK;
