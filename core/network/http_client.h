// A client sends HTTP requests with libcurl, one at a time, and keeps its connection between them.
// A URL or a header may hold a password, so no error quotes either.
#pragma once

#include "core/base/bytes.h"
#include "core/base/error.h"

struct http_client;

struct error *http_client_create(struct http_client **result) MUST_CHECK;
void http_client_destroy(struct http_client *client);

static inline void http_client_destroy_indirect(struct http_client **client)
{
    http_client_destroy(*client);
}

#define AUTO_HTTP_CLIENT CLEANUP(http_client_destroy_indirect)

// Each is the path of a PEM file, or NULL.
struct http_certificates {
    const char *authority;
    const char *client;
    const char *client_key;
};

struct http_request {
    const char *url;
    const char *const *headers; // Each is a line such as "Name: value".
    size_t header_count;

    // A request with a body is a POST, and follows no redirect, lest its headers go astray.
    struct bytes body;

    uint64_t timeout_ms; // If it is 0, only a server that falls silent is given up.
    struct http_certificates certificates;

    // The first takes the body of a successful answer, in pieces. The second is called at least
    // once a second, with a total of 0 if that is unknown. Each gives false to end the transfer.
    bool (*receive)(void *context, struct bytes piece);
    bool (*goes_on)(void *context, uint64_t received, uint64_t total);
    void *context;
};

struct http_response {
    long status;
    uint64_t retry_after_seconds; // It is 0 unless the server has asked for a wait.
};

static inline bool http_is_success(long status)
{
    return status / 100 == 2;
}

// Any status is an answer. This fails with ERROR_USAGE for a malformed URL, with ERROR_OS if no
// answer came, and with ERROR_CORRUPT if a successful one broke off.
struct error *http_send(struct http_client *client, const struct http_request *request,
                        struct http_response *response) MUST_CHECK;
