// This file reads what the collector has done so far, as far as it can be told without following
// it.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are hooks of struct collector_facet and struct live_facet.
struct error *state_read_collection(void *instance, struct collection *collection) MUST_CHECK;
struct error *state_each_finished(void *instance, record_visitor *visit, void *context) MUST_CHECK;
struct error *state_each_generation(void *instance, generation_visitor *visit, void *context)
    MUST_CHECK;
struct error *state_thread_allocated(void *instance, uint64_t id, uint64_t *bytes) MUST_CHECK;
struct error *state_read_meter(void *instance, struct meter *meter) MUST_CHECK;
