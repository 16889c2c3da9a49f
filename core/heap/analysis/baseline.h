// A baseline is a histogram that was saved as JSON, to be compared with a later heap.
#pragma once

#include "core/heap/analysis/growth.h"

// This adds the baseline's types as the earlier moment. It refuses a histogram that is filtered, or
// that counts other objects than `wants_live` says, since what that lacks would pass for growth.
struct error *baseline_read(const struct text *text, bool wants_live, struct growth *growth,
                            struct partial *partial) MUST_CHECK;
