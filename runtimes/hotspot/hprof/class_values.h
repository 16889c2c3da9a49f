// A java.lang.Class holds the values that each ClassValue has for it in a map. A heap dump has the
// maps but not which class has each, so without these roots all that they hold would be garbage.
#pragma once

#include "runtimes/hotspot/hprof/instance.h"

struct error *dump_class_value_roots(struct heap_dump *dump, struct heap *heap, root_visitor *visit,
                                     void *context) MUST_CHECK;
