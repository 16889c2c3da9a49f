// This file claims the sites at the top of the dominator tree: what each root holds alone, and what
// several share.
#pragma once

#include "core/heap/suspects/suspects.h"

struct error *claim_top_level(struct suspects *suspects) MUST_CHECK;
