#include "core/metrics/pusher.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/workers.h"
#include "core/metrics/otlp.h"

#define MOST_QUEUED_BYTES (16 * MIB)
#define LARGEST_RESPONSE (64 * KIB)
#define FIRST_BACKOFF_NS NS_PER_SECOND
#define LONGEST_BACKOFF_NS (30 * NS_PER_SECOND)
#define LOOK_NS (20 * NS_PER_MS)

enum {
    MOST_QUEUED = 128,
    LONGEST_RETRY_AFTER_SECONDS = 3600,
};

enum outcome {
    OUTCOME_ACCEPTED,
    OUTCOME_REFUSED,
    OUTCOME_TO_BE_RETRIED,
};

struct attempt {
    struct pusher *pusher;
    struct text answer;
    enum outcome outcome;
    uint64_t wait_ns; // The receiver has asked for this wait.
    uint64_t rejected_points;
    char trouble[200];
};

struct pusher {
    const struct otlp_settings *settings;
    struct http_client *client;
    pthread_t thread;
    atomic_bool is_cancelled;
    atomic_bool has_ended;

    // The lock guards the rest, and is never held while a request is sent.
    pthread_mutex_t lock;
    pthread_cond_t change;
    struct text queue[MOST_QUEUED];
    size_t oldest;
    size_t queued;
    uint64_t queued_bytes;
    bool is_finishing;
    uint64_t added;
    uint64_t accepted;
    uint64_t rejected_points;
    char trouble[200];
    bool is_troubled;
    bool has_news;
};

static struct text take_oldest(struct pusher *pusher)
{
    struct text oldest = pusher->queue[pusher->oldest];
    pusher->queue[pusher->oldest] = (struct text){0};
    pusher->oldest = (pusher->oldest + 1) % MOST_QUEUED;
    pusher->queued--;
    pusher->queued_bytes -= oldest.length;
    return oldest;
}

static bool receive(void *context, struct bytes piece)
{
    struct attempt *attempt = context;
    if (attempt->answer.length < LARGEST_RESPONSE)
        text_append_bytes(&attempt->answer, piece.data, piece.size);
    return true;
}

static bool goes_on(void *context, uint64_t received, uint64_t total)
{
    (void)received;
    (void)total;
    return !((struct attempt *)context)->pusher->is_cancelled;
}

static const char *explain_status(long status)
{
    return status == 401 || status == 403       ? "; check OTEL_EXPORTER_OTLP_HEADERS"
           : status == 404 || status / 100 == 3 ? "; check the URL"
                                                : "";
}

// A request that was accepted is not sent again if only the answer broke off.
static void send_request(const struct text *body, struct attempt *attempt)
{
    const struct otlp_settings *settings = attempt->pusher->settings;
    struct http_request request = {
        .url = settings->url,
        .headers = settings->headers,
        .header_count = settings->header_count,
        .body = text_bytes(body),
        .timeout_ms = settings->timeout_ms,
        .certificates = settings->certificates,
        .receive = receive,
        .goes_on = goes_on,
        .context = attempt,
    };
    struct http_response response = {0};
    AUTO_ERROR struct error *error = http_send(attempt->pusher->client, &request, &response);
    long status = response.status;
    attempt->wait_ns =
        min_u64(response.retry_after_seconds, LONGEST_RETRY_AFTER_SECONDS) * NS_PER_SECOND;
    if (http_is_success(status)) {
        attempt->rejected_points = otlp_count_rejected(text_bytes(&attempt->answer));
        if (attempt->rejected_points)
            snprintf(attempt->trouble, sizeof(attempt->trouble), "rejects some of the points");
    } else if (error) {
        attempt->outcome = error->code == ERROR_USAGE ? OUTCOME_REFUSED : OUTCOME_TO_BE_RETRIED;
        snprintf(attempt->trouble, sizeof(attempt->trouble), "cannot be reached: %s",
                 error->message);
    } else {
        bool may_pass = status == 429 || (status >= 502 && status <= 504);
        attempt->outcome = may_pass ? OUTCOME_TO_BE_RETRIED : OUTCOME_REFUSED;
        snprintf(attempt->trouble, sizeof(attempt->trouble), "answers with HTTP status %ld%s",
                 status, explain_status(status));
    }
    text_deinit(&attempt->answer);
}

static void note_attempt(struct pusher *pusher, const struct attempt *attempt)
{
    pusher->accepted += attempt->outcome == OUTCOME_ACCEPTED;
    pusher->rejected_points += attempt->rejected_points;
    if (*attempt->trouble && !pusher->is_cancelled) {
        pusher->has_news |=
            !pusher->is_troubled || !string_equal(pusher->trouble, attempt->trouble);
        memcpy(pusher->trouble, attempt->trouble, sizeof(pusher->trouble));
    }
    pusher->is_troubled = *attempt->trouble;
}

// The end of the work cuts a backoff short, but not a wait that the receiver has asked for. The
// clock's low bits give the jitter.
static void back_off(struct pusher *pusher, uint64_t backoff_ns, uint64_t asked_ns)
{
    uint64_t now = monotonic_ns();
    uint64_t until_ns = now + (asked_ns ?: backoff_ns / 2 + hash_number(now) % (backoff_ns / 2));
    struct timespec until = timespec_from_ns(until_ns);
    while (!pusher->is_cancelled && (asked_ns || !pusher->is_finishing) &&
           monotonic_ns() < until_ns)
        pthread_cond_timedwait(&pusher->change, &pusher->lock, &until);
}

// This is called with the lock. The result is false if the rest is to be given up.
static bool deliver(struct pusher *pusher, const struct text *body)
{
    for (uint64_t backoff_ns = FIRST_BACKOFF_NS; !pusher->is_cancelled;
         backoff_ns = min_u64(2 * backoff_ns, LONGEST_BACKOFF_NS)) {
        struct attempt attempt = {.pusher = pusher};
        pthread_mutex_unlock(&pusher->lock);
        send_request(body, &attempt);
        pthread_mutex_lock(&pusher->lock);
        note_attempt(pusher, &attempt);
        if (attempt.outcome != OUTCOME_TO_BE_RETRIED)
            return true;
        if (pusher->is_finishing && !attempt.wait_ns)
            break;
        back_off(pusher, backoff_ns, attempt.wait_ns);
    }
    return false;
}

static void *run(void *context)
{
    struct pusher *pusher = context;
    pthread_mutex_lock(&pusher->lock);
    for (bool is_going = true; is_going && !pusher->is_cancelled;) {
        if (pusher->queued) {
            AUTO_TEXT struct text body = take_oldest(pusher);
            is_going = deliver(pusher, &body);
        } else if ((is_going = !pusher->is_finishing)) {
            pthread_cond_wait(&pusher->change, &pusher->lock);
        }
    }
    pthread_mutex_unlock(&pusher->lock);
    pusher->has_ended = true;
    return NULL;
}

struct error *pusher_create(const struct otlp_settings *settings, struct pusher **result)
{
    AUTO_FREE struct pusher *pusher = ALLOCATED(calloc(1, sizeof(*pusher)));
    AUTO_HTTP_CLIENT struct http_client *client = NULL;
    TRY(http_client_create(&client));
    *pusher =
        (struct pusher){.settings = settings, .client = client, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&pusher->change, &attributes);
    pthread_condattr_destroy(&attributes);
    TRY(thread_start_without_signals(&pusher->thread, run, pusher));
    client = NULL;
    *result = TAKE(pusher);
    return NULL;
}

static void ask_to_end(struct pusher *pusher, bool at_once)
{
    pthread_mutex_lock(&pusher->lock);
    pusher->is_finishing = true;
    pusher->is_cancelled = at_once;
    pthread_cond_signal(&pusher->change);
    pthread_mutex_unlock(&pusher->lock);
}

void pusher_destroy(struct pusher *pusher)
{
    if (!pusher)
        return;
    ask_to_end(pusher, true);
    pthread_join(pusher->thread, NULL);
    array_each (request, pusher->queue)
        text_deinit(request);
    http_client_destroy(pusher->client);
    pthread_cond_destroy(&pusher->change);
    free(pusher);
}

void pusher_add(struct pusher *pusher, struct text *request)
{
    pthread_mutex_lock(&pusher->lock);
    while (pusher->queued == MOST_QUEUED ||
           (pusher->queued && pusher->queued_bytes + request->length > MOST_QUEUED_BYTES)) {
        struct text dropped = take_oldest(pusher);
        text_deinit(&dropped);
    }
    pusher->queue[(pusher->oldest + pusher->queued++) % MOST_QUEUED] = *request;
    pusher->queued_bytes += request->length;
    pusher->added++;
    *request = (struct text){0};
    pthread_cond_signal(&pusher->change);
    pthread_mutex_unlock(&pusher->lock);
}

void pusher_take_trouble(struct pusher *pusher, struct text *trouble)
{
    pthread_mutex_lock(&pusher->lock);
    if (pusher->has_news)
        text_format(trouble, "the OTLP receiver %s", pusher->trouble);
    pusher->has_news = false;
    pthread_mutex_unlock(&pusher->lock);
}

void pusher_finish(struct pusher *pusher, struct progress *progress, struct partial *partial)
{
    uint64_t deadline_ns = monotonic_ns() + pusher->settings->timeout_ms * NS_PER_MS;
    ask_to_end(pusher, false);
    while (!pusher->has_ended && monotonic_ns() < deadline_ns &&
           !error_consume(progress_check(progress)))
        sleep_ns(LOOK_NS);
    ask_to_end(pusher, true);
    pthread_mutex_lock(&pusher->lock);
    if (pusher->accepted < pusher->added)
        partial_add(partial, 0, 0,
                    "%" PRIu64 " of %" PRIu64 " pushes were lost; the OTLP receiver %s",
                    pusher->added - pusher->accepted, pusher->added,
                    *pusher->trouble ? pusher->trouble : "is too slow");
    else if (pusher->rejected_points)
        partial_add(partial, 0, 0,
                    "the OTLP receiver has rejected %" PRIu64 " points; its log may say why",
                    pusher->rejected_points);
    pthread_mutex_unlock(&pusher->lock);
}
