#include "core/network/http_client.h"

// The newer ways to limit protocols are missing from the older libraries that may be loaded.
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>

#include "core/network/shared_library.h"

enum {
    PATIENCE_SECONDS = 30,
    MOST_REDIRECTS = 8,
};

struct http_client {
    typeof(curl_easy_init) *create;
    typeof(curl_easy_reset) *reset;
    typeof(curl_easy_setopt) *set;
    typeof(curl_easy_perform) *perform;
    typeof(curl_easy_getinfo) *get;
    typeof(curl_easy_strerror) *explain;
    typeof(curl_easy_cleanup) *destroy;
    CURL *handle;
    const struct http_request *request;
};

struct error *http_client_create(struct http_client **result)
{
    static const char *const files[] = {"libcurl.so.4", "libcurl-gnutls.so.4", NULL};
    AUTO_FREE struct http_client *client = ALLOCATED(calloc(1, sizeof(*client)));
    const struct imported_function functions[] = {
        {"curl_easy_init", &client->create},     {"curl_easy_reset", &client->reset},
        {"curl_easy_setopt", &client->set},      {"curl_easy_perform", &client->perform},
        {"curl_easy_getinfo", &client->get},     {"curl_easy_strerror", &client->explain},
        {"curl_easy_cleanup", &client->destroy},
    };
    TRY(shared_library_import(files, functions, ARRAY_SIZE(functions)));
    client->handle = ALLOCATED(client->create());
    *result = TAKE(client);
    return NULL;
}

void http_client_destroy(struct http_client *client)
{
    if (client)
        client->destroy(client->handle);
    free(client);
}

static long status_of(const struct http_client *client)
{
    long status = 0;
    client->get(client->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive(char *bytes, size_t unit, size_t count, void *context)
{
    const struct http_client *client = context;
    struct bytes piece = {(const uint8_t *)bytes, unit * count};
    bool is_taken = http_is_success(status_of(client)) &&
                    client->request->receive(client->request->context, piece);
    return is_taken ? piece.size : 0;
}

static int report(void *context, curl_off_t total, curl_off_t done, curl_off_t to_send,
                  curl_off_t sent)
{
    const struct http_request *request = context;
    (void)to_send;
    (void)sent;
    return !request->goes_on(request->context, (uint64_t)done, (uint64_t)total);
}

static void configure(struct http_client *client, const struct http_request *request)
{
    const struct {
        CURLoption option;
        long value;
    } numbers[] = {
        {CURLOPT_LOW_SPEED_LIMIT, KIB},
        {CURLOPT_LOW_SPEED_TIME, request->timeout_ms ? 0 : PATIENCE_SECONDS},
        {CURLOPT_CONNECTTIMEOUT, PATIENCE_SECONDS},
        {CURLOPT_TIMEOUT_MS, (long)request->timeout_ms},
        {CURLOPT_NOPROGRESS, false},
        {CURLOPT_FOLLOWLOCATION, !request->body.data},
        {CURLOPT_MAXREDIRS, MOST_REDIRECTS},
        {CURLOPT_PROTOCOLS, CURLPROTO_HTTP | CURLPROTO_HTTPS},
        {CURLOPT_REDIR_PROTOCOLS, CURLPROTO_HTTP | CURLPROTO_HTTPS},
        {CURLOPT_NOSIGNAL, true},
        {CURLOPT_POSTFIELDSIZE, (long)request->body.size},
    };
    const struct {
        CURLoption option;
        const void *value;
    } pointers[] = {
        {CURLOPT_URL, request->url},
        {CURLOPT_USERAGENT, "coredig"},
        {CURLOPT_POSTFIELDS, request->body.data},
        {CURLOPT_CAINFO, request->certificates.authority},
        {CURLOPT_SSLCERT, request->certificates.client},
        {CURLOPT_SSLKEY, request->certificates.client_key},
        {CURLOPT_WRITEDATA, client},
        {CURLOPT_XFERINFODATA, request},
    };
    client->request = request;
    client->reset(client->handle);
    array_each (number, numbers)
        client->set(client->handle, number->option, number->value);
    array_each (pointer, pointers) {
        if (pointer->value)
            client->set(client->handle, pointer->option, pointer->value);
    }
    client->set(client->handle, CURLOPT_WRITEFUNCTION, receive);
    client->set(client->handle, CURLOPT_XFERINFOFUNCTION, report);
}

struct error *http_send(struct http_client *client, const struct http_request *request,
                        struct http_response *response)
{
    size_t count = request->header_count;
    AUTO_FREE struct curl_slist *headers = ALLOCATED(calloc(count + 1, sizeof(*headers)));
    for (size_t i = 0; i < count; i++)
        headers[i] = (struct curl_slist){(char *)request->headers[i],
                                         i + 1 < count ? &headers[i + 1] : NULL};
    configure(client, request);
    client->set(client->handle, CURLOPT_HTTPHEADER, count ? headers : NULL);
    CURLcode result = client->perform(client->handle);
    curl_off_t wait = 0;
    client->get(client->handle, CURLINFO_RETRY_AFTER, &wait);
    *response = (struct http_response){status_of(client), wait > 0 ? (uint64_t)wait : 0};
    if (result == CURLE_OK || (result == CURLE_WRITE_ERROR && !http_is_success(response->status)))
        return NULL;
    return error_create(result == CURLE_URL_MALFORMAT ? ERROR_USAGE
                        : response->status            ? ERROR_CORRUPT
                                                      : ERROR_OS,
                        "%s", client->explain(result));
}
