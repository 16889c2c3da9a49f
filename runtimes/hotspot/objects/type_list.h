// The `type_names` of struct runtime.
#pragma once

#include "core/plugin.h"

struct error *java_list_types(void *instance, name_visitor *visit, void *context,
                              struct partial *partial) MUST_CHECK;

// The `supertypes` of struct runtime.
struct error *java_list_supertypes(void *instance, const struct heap_type *type,
                                   name_visitor *visit, void *context) MUST_CHECK;
