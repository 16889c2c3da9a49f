// This file knows the kernel's and the processor's counters by the names that perf gives them.
#pragma once

#include <linux/perf_event.h>

#include "core/base/error.h"

// This sets the type and the config. The error lists the names.
struct error *perf_event_find(const char *name, struct perf_event_attr *attributes) MUST_CHECK;

// This says whether the event happens only in the kernel, so that a user who is denied that sees
// none.
bool perf_event_is_in_kernel(const struct perf_event_attr *attributes);
