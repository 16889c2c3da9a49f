// A server answers GET requests with libmicrohttpd, on a thread of its own. No client can make its
// owner wait.
#pragma once

#include "core/base/text.h"

enum http_status {
    HTTP_OK = 200,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_UNAVAILABLE = 503,
};

struct http_site {
    const char *content_type;

    // This appends the page at the path. It is called on the server's thread.
    enum http_status (*answer)(void *context, const char *path, struct text *page);
    void *context;
};

struct http_server;

// The place is ADDR:PORT or [ADDR]:PORT, or only a port of the loopback address. For the port 0 the
// system chooses one.
struct error *http_server_create(const char *place, struct http_site site,
                                 struct http_server **result) MUST_CHECK;
void http_server_destroy(struct http_server *server);

// The URL is such as "http://127.0.0.1:9464".
const char *http_server_url(const struct http_server *server);
