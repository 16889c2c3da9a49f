// This file reads `record start --settings`: names of presets and providers, between commas.
#pragma once

#include "runtimes/dotnet/eventpipe/event_session.h"

enum {
    MOST_PROVIDERS = 64
};

struct provider_list {
    struct event_provider items[MOST_PROVIDERS];
    size_t count;
};

// A provider that is named twice gets all the keywords, and the higher level.
struct error *provider_list_parse(const char *settings, struct arena *arena,
                                  struct provider_list *providers) MUST_CHECK;
