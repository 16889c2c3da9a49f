// An endpoint serves Prometheus the page that it was last given. A scrape only copies that page, so
// it touches neither the process nor the sampling.
#pragma once

#include "core/metrics/metrics.h"
#include "core/network/http_server.h"

#define ENDPOINT_PATH "/metrics"

// A zeroed endpoint is closed.
struct endpoint {
    struct http_server *server;
    pthread_mutex_t lock;
    struct text page;
    uint64_t stale_ns; // From this time on the monotonic clock, scrapes fail.
};

struct error *endpoint_init(struct endpoint *endpoint, const char *place) MUST_CHECK;
void endpoint_deinit(struct endpoint *endpoint);

struct error *endpoint_publish(struct endpoint *endpoint, const struct metrics_view *view,
                               uint64_t lifetime_ns, struct partial *partial) MUST_CHECK;
