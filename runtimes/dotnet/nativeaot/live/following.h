// This file follows objects through the collections of a Native AOT program that has its .dbg.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

// These are the hooks `survivor_probes` and `follow_objects` of struct live_facet.
struct error *aot_survivor_probes(void *instance, struct survivor_probes *probes) MUST_CHECK;
struct error *aot_follow_objects(void *instance, void *state, const struct object_stop *stop)
    MUST_CHECK;
