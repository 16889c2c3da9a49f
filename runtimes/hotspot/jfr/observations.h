// This file says what JFR's events mean, in the terms of core/api/events.h.
#pragma once

#include "runtimes/hotspot/jfr/observer.h"

// This is the `each_observation` hook of struct events_facet.
struct error *jfr_each_observation(void *instance, const struct observation_query *query,
                                   struct partial *partial) MUST_CHECK;
