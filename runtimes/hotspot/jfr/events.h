// This file gives events as they were recorded, with their fields as cells.
#pragma once

#include "core/plugin.h"

// This is the `each_event` hook of struct events_facet.
struct error *jfr_each_event(void *instance, const struct event_query *query,
                             struct partial *partial) MUST_CHECK;
