// This file lists the static fields of every loaded class. A class that cannot be read makes the
// result partial.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `statics` hook of struct objects_facet.
struct error *java_statics_each(void *instance, static_visitor *visit, void *context,
                                struct partial *partial) MUST_CHECK;
