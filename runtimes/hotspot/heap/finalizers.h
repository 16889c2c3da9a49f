// This file lists the objects that have a finalize method. Those that have died are kept until it
// has run.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `finalizable` hook of struct collector_facet.
struct error *java_finalizable_each(void *instance, finalizable_visitor *visit, void *context)
    MUST_CHECK;
