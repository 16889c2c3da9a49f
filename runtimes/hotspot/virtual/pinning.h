// This file says why a virtual thread that waits cannot leave its carrier.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This fills in `mounted` and `pinned_by` for a carrier, whose own state has been read. `record` is
// its JavaThread.
struct error *carrier_describe(struct hotspot *jvm, uint64_t id, uint64_t record,
                               struct managed_thread *carrier) MUST_CHECK;
