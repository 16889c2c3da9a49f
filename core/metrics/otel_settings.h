// This file reads the environment's OTEL_* variables. Their values may be secrets, so no error
// quotes one.
#pragma once

#include "core/metrics/metrics.h"
#include "core/network/http_client.h"

// In place of a URL, this word asks for the endpoint that the environment names.
#define ENDPOINT_FROM_ENVIRONMENT "env"

struct otlp_settings {
    const char *url;
    const char **headers;
    size_t header_count;
    struct http_certificates certificates;
    uint64_t timeout_ms;
    uint64_t interval_ms;
    bool is_compressed;
    bool is_cumulative;
};

struct error *otlp_settings_read(const char *endpoint, struct arena *arena,
                                 struct otlp_settings *settings) MUST_CHECK;

// This replaces the attributes with those of a process. The environment's take precedence.
struct error *otel_describe_process(uint64_t pid, struct arena *arena, attribute_vector *resource)
    MUST_CHECK;
