// This file lists the names of all types, and those of one type's base classes and interfaces.
#pragma once

#include "core/plugin.h"

// This is the `type_names` of struct objects_facet.
struct error *clr_list_types(void *instance, name_visitor *visit, void *context,
                             struct partial *partial) MUST_CHECK;

// This is the `supertypes` of struct objects_facet.
struct error *clr_list_supertypes(void *instance, const struct heap_type *type, name_visitor *visit,
                                  void *context) MUST_CHECK;
