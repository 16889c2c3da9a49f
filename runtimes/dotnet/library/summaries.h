// This file summarises weak references and builders of strings, which are the same on every .NET
// runtime.
#pragma once

#include "core/plugin.h"

// This does what the `summarise` of struct objects_facet does, for an object whose type has that
// name.
struct error *dotnet_summarise(struct heap *heap, const struct heap_object *object,
                               const char *type_name, struct object_summary *summary) MUST_CHECK;
