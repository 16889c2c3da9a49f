// This file visits the roots that JDK 8 and 11 keep outside storages: the JVM's own variables, and
// in JDK 8 also JNI's global handles and the objects that a loader's data points straight to.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// A root's object may be 0.
struct error *old_roots_of_variables(struct hotspot *jvm, root_visitor *visit, void *context)
    MUST_CHECK;
struct error *old_roots_of_handle_blocks(struct hotspot *jvm, root_visitor *visit, void *context)
    MUST_CHECK;

// Each root is a copy of `root`, with its slot and its object.
struct error *old_roots_of_loader(struct hotspot *jvm, uint64_t loader, struct root root,
                                  root_visitor *visit, void *context) MUST_CHECK;
