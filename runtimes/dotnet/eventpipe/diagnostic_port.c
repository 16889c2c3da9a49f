#include "runtimes/dotnet/eventpipe/diagnostic_port.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "runtimes/dotnet/eventpipe/socket_file.h"

#define MAGIC "DOTNET_IPC_V1"

enum {
    PATIENCE_SECONDS = 10,
    LOOK_MS = 50,
    REPLY_OK = 0,
};

struct message_header {
    char magic[sizeof(MAGIC)];
    uint16_t size; // The header counts too.
    uint8_t set;
    uint8_t id;
    uint16_t reserved;
};

struct error *diagnostic_port_init(struct diagnostic_port *port, struct program *program)
{
    *port = (struct diagnostic_port){program, -1};
    return socket_file_open(target_pid(program_target(program)), &port->file);
}

void diagnostic_port_deinit(struct diagnostic_port *port)
{
    close_indirect(&port->file);
    port->file = -1;
}

void diagnostic_append_number(struct text *payload, uint64_t number, size_t size)
{
    text_append_bytes(payload, &number, size);
}

void diagnostic_append_string(struct text *payload, const char *string)
{
    size_t count = string ? strlen(string) + 1 : 0;
    diagnostic_append_number(payload, count, sizeof(uint32_t));
    for (size_t i = 0; i < count; i++)
        diagnostic_append_number(payload, (unsigned char)string[i], sizeof(uint16_t));
}

static struct error *no_answer(void)
{
    return error_create(ERROR_REFUSED, "the runtime does not answer at its diagnostic socket; the "
                                       "process may be stopped, or busy with another tool");
}

// The path through the descriptor is short, and cannot be changed between the check and its use.
static struct error *connect_to_target(const struct diagnostic_port *port, int connection)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct ucred peer;
    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", port->file);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof(address)) != 0)
        return errno == EAGAIN ? no_answer()
                               : error_os(errno, "cannot connect to the diagnostic socket");
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) != 0 ||
        (uint64_t)peer.pid != target_pid(program_target(port->program)))
        return error_create(ERROR_REFUSED,
                            "another process listens at the diagnostic socket, so coredig does not "
                            "trust it; restart the process with a TMPDIR of its own");
    return NULL;
}

struct error *diagnostic_port_send(const struct diagnostic_port *port,
                                   struct diagnostic_command command, int *connection)
{
    AUTO_TEXT struct text message = {0};
    struct message_header header = {MAGIC, (uint16_t)(sizeof(header) + command.payload.size),
                                    command.set, command.id, 0};
    if (header.size != sizeof(header) + command.payload.size)
        return error_create(ERROR_USAGE, "a diagnostic command must have less than 64 KiB");
    text_append_bytes(&message, &header, sizeof(header));
    text_append_bytes(&message, command.payload.data, command.payload.size);
    TRY(text_check(&message));
    AUTO_CLOSE int opened = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    TRY(connect_to_target(port, opened));
    // A new connection has room for the largest message.
    if (send(opened, message.data, message.length, MSG_NOSIGNAL) != header.size)
        return error_os(errno, "cannot write to the diagnostic socket");
    *connection = opened;
    opened = -1;
    return NULL;
}

static struct error *receive(const struct diagnostic_port *port, int connection,
                             uint64_t deadline_ns, void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        TRY(program_check_interrupt(port->program));
        poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, LOOK_MS);
        ssize_t got = read(connection, (char *)buffer + done, size - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || (errno != EAGAIN && errno != EINTR))
            return error_create(ERROR_NOT_FOUND, "the runtime closed its diagnostic socket without "
                                                 "an answer; the process may be ending");
        else if (monotonic_ns() > deadline_ns)
            return no_answer();
    }
    return NULL;
}

struct error *diagnostic_port_call(const struct diagnostic_port *port,
                                   struct diagnostic_command command, struct text *reply,
                                   int *connection)
{
    uint64_t deadline_ns = monotonic_ns() + PATIENCE_SECONDS * NS_PER_SECOND;
    AUTO_CLOSE int opened = -1;
    struct message_header header = {0};
    uint8_t payload[UINT16_MAX] = {0};
    TRY(diagnostic_port_send(port, command, &opened));
    TRY(receive(port, opened, deadline_ns, &header, sizeof(header)));
    if (memcmp(header.magic, MAGIC, sizeof(MAGIC)) != 0 || header.size < sizeof(header))
        return error_create(ERROR_CORRUPT, "the answer at the diagnostic socket is not .NET's");
    TRY(receive(port, opened, deadline_ns, payload, header.size - sizeof(header)));
    if (header.id != REPLY_OK)
        return error_create(ERROR_REFUSED,
                            "the runtime refused a diagnostic command with the code 0x%08x; other "
                            "tools may have taken all of its 64 sessions",
                            load_u32(payload));
    text_append_bytes(reply, payload, header.size - sizeof(header));
    TRY(text_check(reply));
    *connection = opened;
    opened = -1;
    return NULL;
}
