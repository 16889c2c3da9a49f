// This file says which observations a recording's settings let it have.
#pragma once

#include "core/plugin.h"

// This is the `coverage` hook of struct events_facet.
struct error *jfr_coverage(void *instance, enum observation_kind kind,
                           struct observation_coverage *coverage) MUST_CHECK;
