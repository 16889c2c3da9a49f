// This file follows objects through the collections of G1, Parallel and Serial.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are the hooks `survivor_probes` and `follow_objects` of struct live_facet.
struct error *following_choose_probes(void *instance, struct survivor_probes *probes) MUST_CHECK;
struct error *following_read_stop(void *instance, void *state, const struct object_stop *stop)
    MUST_CHECK;
