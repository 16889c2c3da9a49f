// Timers, registrations and threads' values are small, and each may have roots of its own. Those
// that have the same owner and callback are one suspect.
#pragma once

#include "core/heap/suspects/suspects.h"

struct error *claim_members(struct suspects *suspects) MUST_CHECK;
