// These are the live facet's hooks for .NET's own counters: a session of EventPipe that asks for
// EventCounters and Meters. The instance begins with a struct dotnet_gc.
#pragma once

#include "core/plugin.h"

struct error *dotnet_open_counter_feed(void *instance, const struct counter_request *request,
                                       void **feed) MUST_CHECK;
void dotnet_close_counter_feed(void *feed);
struct error *dotnet_read_counter_feed(void *feed, struct counter_news *news) MUST_CHECK;
