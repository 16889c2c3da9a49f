// This file reads which objects a frame has locked with `synchronized`.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This visits nothing for a frame that is not Java's. It fails for a compiled method that has locks
// and was running, since only a call has a record of them.
struct error *frame_each_lock(struct hotspot *jvm, const struct physical_frame *frame,
                              address_visitor *visit, void *context) MUST_CHECK;
