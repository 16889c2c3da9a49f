// This file finds the class loaders and load contexts that should have been unloaded. Each counts,
// with its type data, for the reference that pins it.
#pragma once

#include "core/heap/suspects/suspects.h"

struct error *claim_stale_loaders(struct suspects *suspects, struct partial *partial) MUST_CHECK;
