// These sources give the stacks that allocated what is still reachable.
#pragma once

#include "core/profile/recording/sample_source.h"

// This chooses the way by what the runtime's live facet offers, or says why there is none.
struct error *survivor_source_choose(const struct program *program,
                                     const struct sample_source **source) MUST_CHECK;
