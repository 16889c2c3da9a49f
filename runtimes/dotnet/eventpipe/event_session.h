// An event session has a running .NET process stream its events to coredig, as nettrace. The
// runtime buffers them, and drops what does not fit, so its threads never wait for the reader.
#pragma once

#include "runtimes/dotnet/eventpipe/diagnostic_port.h"
#include "runtimes/dotnet/eventpipe/stream_guard.h"

struct event_provider {
    const char *name;
    uint64_t keywords;
    unsigned level;
    const char *arguments; // They may be NULL.
};

struct event_request {
    const struct event_provider *providers;
    size_t provider_count;
    unsigned buffer_mib; // The runtime takes this memory only as far as the reader falls behind.
    bool wants_rundown;  // The runtime lists its methods and modules when the session stops.
};

// A zeroed session is closed.
struct event_session {
    const struct diagnostic_port *port;
    uint64_t id;
    int stream;
    bool has_ended;
    struct stream_guard guard;
};

// The port must outlive the session.
struct error *event_session_init(struct event_session *session, const struct diagnostic_port *port,
                                 struct event_request request) MUST_CHECK;

// The stream then goes on to its end. The connection must stay open until then, and is the
// caller's.
struct error *event_session_ask_to_stop(const struct event_session *session, int *connection)
    MUST_CHECK;

// This stops the session, and discards the rest of its stream.
void event_session_deinit(struct event_session *session);

// This gives how many bytes it has read, having waited for no longer than that. It sets `has_ended`
// at the end of the stream.
size_t event_session_read(struct event_session *session, int wait_ms, void *buffer,
                          size_t capacity);

// This makes the runtime write an event to each of its sessions, from a thread that writes no
// other. Once a reader has that one, it knows that it has all that came before.
struct error *event_sessions_mark(const struct diagnostic_port *port) MUST_CHECK;

// This gives how far the clock of a process's events is ahead of monotonic_ns(), modulo 2^64.
uint64_t event_clock_lead(uint64_t pid);
