#include "runtimes/dotnet/eventpipe/event_session.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#define STOP_PATIENCE_NS (2 * NS_PER_SECOND)

enum {
    EVENTPIPE_COMMANDS = 2,
    STOP_TRACING = 1,
    COLLECT_TRACING_2 = 3,
    FORMAT_NETTRACE = 1,
    LOOK_MS = 20,
};

static struct error *start(struct event_session *session, const struct diagnostic_port *port,
                           struct event_request request)
{
    AUTO_TEXT struct text payload = {0};
    AUTO_TEXT struct text reply = {0};
    diagnostic_append_number(&payload, request.buffer_mib, sizeof(uint32_t));
    diagnostic_append_number(&payload, FORMAT_NETTRACE, sizeof(uint32_t));
    diagnostic_append_number(&payload, request.wants_rundown, 1);
    diagnostic_append_number(&payload, request.provider_count, sizeof(uint32_t));
    for (size_t i = 0; i < request.provider_count; i++) {
        diagnostic_append_number(&payload, request.providers[i].keywords, sizeof(uint64_t));
        diagnostic_append_number(&payload, request.providers[i].level, sizeof(uint32_t));
        diagnostic_append_string(&payload, request.providers[i].name);
        diagnostic_append_string(&payload, request.providers[i].arguments);
    }
    TRY(text_check(&payload));
    struct diagnostic_command command = {EVENTPIPE_COMMANDS, COLLECT_TRACING_2,
                                         text_bytes(&payload)};
    TRY(diagnostic_port_call(port, command, &reply, &session->stream));
    struct cursor id = cursor_at(text_bytes(&reply), 0);
    session->id = cursor_unsigned(&id, sizeof(session->id));
    session->port = port;
    return NULL;
}

struct error *event_session_init(struct event_session *session, const struct diagnostic_port *port,
                                 struct event_request request)
{
    *session = (struct event_session){0};
    TRY(start(session, port, request));
    return stream_guard_init(&session->guard, session->stream);
}

size_t event_session_read(struct event_session *session, int wait_ms, void *buffer, size_t capacity)
{
    poll(&(struct pollfd){.fd = session->stream, .events = POLLIN}, 1, wait_ms);
    ssize_t size = read(session->stream, buffer, capacity);
    session->has_ended |= size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    return size > 0 ? (size_t)size : 0;
}

struct error *event_session_ask_to_stop(const struct event_session *session, int *connection)
{
    struct diagnostic_command stop = {
        EVENTPIPE_COMMANDS, STOP_TRACING, {(const uint8_t *)&session->id, sizeof(session->id)}};
    return diagnostic_port_send(session->port, stop, connection);
}

// If the runtime does not get to stop in time, it ends the session when it next fails to write.
void event_session_deinit(struct event_session *session)
{
    if (!session->port)
        return;
    uint64_t deadline_ns = monotonic_ns() + STOP_PATIENCE_NS;
    AUTO_CLOSE int connection = -1;
    if (!session->has_ended)
        error_destroy(event_session_ask_to_stop(session, &connection));
    while (connection >= 0 && !session->has_ended && monotonic_ns() < deadline_ns) {
        uint8_t discarded[64 * KIB];
        event_session_read(session, LOOK_MS, discarded, sizeof(discarded));
    }
    stream_guard_deinit(&session->guard);
    close(session->stream);
    session->port = NULL;
}

// Whenever a session stops, the runtime writes the event ProcessInfo to all of them.
struct error *event_sessions_mark(const struct diagnostic_port *port)
{
    static const struct event_provider nobody = {.name = "Coredig-Mark"};
    CLEANUP(event_session_deinit) struct event_session brief = {0};
    return start(&brief, port, (struct event_request){&nobody, 1, .buffer_mib = 1});
}

// A time namespace shifts a process's monotonic clock. Its offset is the first line of this file.
static uint64_t read_clock_offset(uint64_t pid)
{
    char path[64];
    char line[128] = "";
    snprintf(path, sizeof(path), "/proc/%" PRIu64 "/timens_offsets", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *numbers = fgets(line, sizeof(line), file) ? line + strcspn(line, " ") : line;
    fclose(file);
    uint64_t seconds = (uint64_t)strtoll(numbers, &numbers, 10);
    return seconds * NS_PER_SECOND + strtoull(numbers, NULL, 10);
}

uint64_t event_clock_lead(uint64_t pid)
{
    return read_clock_offset(pid) - read_clock_offset((uint64_t)getpid());
}
