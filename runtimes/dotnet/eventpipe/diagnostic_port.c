#include "runtimes/dotnet/eventpipe/diagnostic_port.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>

#include "runtimes/common/process_socket.h"

#define MAGIC "DOTNET_IPC_V1"
#define OWN_FOLDER_REMEDY "restart the process with a TMPDIR of its own"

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

// The kernel says where the process has bound its socket, so neither its TMPDIR nor its id in its
// own namespace has to be guessed.
struct error *diagnostic_port_init(struct diagnostic_port *port, struct program *program)
{
    *port = (struct diagnostic_port){program, -1};
    uint64_t pid = target_pid(program_target(program));
    AUTO_TEXT struct text path = {0};
    TRY(process_find_listener(pid, "dotnet-diagnostic-*", &path));
    if (path.length == 0)
        return error_create(
            ERROR_UNSUPPORTED,
            "process %" PRIu64 " has no diagnostic socket; start it without "
            "DOTNET_EnableDiagnostics=0 or DOTNET_EnableDiagnostics_IPC=0, and with a "
            "TMPDIR that it can write to",
            pid);
    TRY(error_ignore(process_socket_open(pid, text_string(&path), OWN_FOLDER_REMEDY, &port->file),
                     ERROR_NOT_FOUND));
    return port->file >= 0
               ? NULL
               : error_create(ERROR_NOT_FOUND,
                              "the diagnostic socket %s has been deleted; only a restart of the "
                              "process makes a new one",
                              text_string(&path));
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

static struct error *connect_to_target(const struct diagnostic_port *port, int *connection)
{
    AUTO_ERROR struct error *error = process_socket_connect(
        target_pid(program_target(port->program)), port->file, OWN_FOLDER_REMEDY, connection);
    return error && error->os_error == EAGAIN ? no_answer() : TAKE(error);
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
    AUTO_CLOSE int opened = -1;
    TRY(connect_to_target(port, &opened));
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
