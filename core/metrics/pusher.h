// A pusher sends requests to an OTLP receiver in their order, from a thread of its own, and retries
// as OTLP specifies. Its queue is bounded, and loses its oldest. Nothing that it says quotes the
// URL, a header or the receiver's answer.
#pragma once

#include "core/base/progress.h"
#include "core/metrics/otel_settings.h"

struct pusher;

// The settings must outlive the pusher.
struct error *pusher_create(const struct otlp_settings *settings, struct pusher **result)
    MUST_CHECK;
void pusher_destroy(struct pusher *pusher);

// This takes the request's bytes, and never waits for the receiver.
void pusher_add(struct pusher *pusher, struct text *request);

// This appends what has gone wrong, unless that has been told and nothing has gone well since.
void pusher_take_trouble(struct pusher *pusher, struct text *trouble);

// This sends what is left, until a request fails, the timeout has passed or the work is cancelled.
// It then adds all that was ever lost to the partial.
void pusher_finish(struct pusher *pusher, struct progress *progress, struct partial *partial);
