// This file reads some of the virtual threads that have no carrier, without stopping the process.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `sample_parked` hook of struct live_facet.
struct error *java_sample_parked(void *instance, struct parked_survey *survey) MUST_CHECK;
