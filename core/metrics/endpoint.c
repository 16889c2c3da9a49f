#include "core/metrics/endpoint.h"

#include "core/metrics/prometheus.h"

static enum http_status answer(void *context, const char *path, struct text *page)
{
    struct endpoint *endpoint = context;
    if (!string_equal(path, ENDPOINT_PATH)) {
        text_append(page, "The metrics are at " ENDPOINT_PATH ".\n");
        return HTTP_NOT_FOUND;
    }
    pthread_mutex_lock(&endpoint->lock);
    bool is_current = monotonic_ns() < endpoint->stale_ns;
    text_append(page, is_current ? text_string(&endpoint->page)
                                 : "There is no recent sample. Is coredig's output being read?\n");
    pthread_mutex_unlock(&endpoint->lock);
    return is_current ? HTTP_OK : HTTP_UNAVAILABLE;
}

struct error *endpoint_init(struct endpoint *endpoint, const char *place)
{
    *endpoint = (struct endpoint){.lock = PTHREAD_MUTEX_INITIALIZER};
    return http_server_create(place, (struct http_site){PROMETHEUS_CONTENT_TYPE, answer, endpoint},
                              &endpoint->server);
}

void endpoint_deinit(struct endpoint *endpoint)
{
    http_server_destroy(TAKE(endpoint->server));
    text_deinit(&endpoint->page);
}

struct error *endpoint_publish(struct endpoint *endpoint, const struct metrics_view *view,
                               uint64_t lifetime_ns, struct partial *partial)
{
    AUTO_TEXT struct text page = {0};
    TRY(prometheus_append(view, &page, partial));
    pthread_mutex_lock(&endpoint->lock);
    struct text old = endpoint->page;
    endpoint->page = page;
    endpoint->stale_ns = monotonic_ns() + lifetime_ns;
    pthread_mutex_unlock(&endpoint->lock);
    page = old;
    return NULL;
}
