// A diagnostic port is the socket at which a .NET process takes commands. This file finds it, makes
// sure that it is that process's own, and sends commands. Every wait has an end.
#pragma once

#include "core/plugin.h"

struct diagnostic_port {
    struct program *program;
    int file; // This leads to the socket's file, in whichever namespace that is.
};

// The program must outlive the port. A port that could not be found needs no deinit.
struct error *diagnostic_port_init(struct diagnostic_port *port, struct program *program)
    MUST_CHECK;
void diagnostic_port_deinit(struct diagnostic_port *port);

struct diagnostic_command {
    uint8_t set;
    uint8_t id;
    struct bytes payload;
};

// This sends the command on a new connection, and appends the payload of its reply. The connection,
// on which a stream may follow, does not block, and is the caller's to close.
struct error *diagnostic_port_call(const struct diagnostic_port *port,
                                   struct diagnostic_command command, struct text *reply,
                                   int *connection) MUST_CHECK;

// This only sends the command. Its reply will be on the connection.
struct error *diagnostic_port_send(const struct diagnostic_port *port,
                                   struct diagnostic_command command, int *connection) MUST_CHECK;

// These append to a payload: an integer of one to eight bytes, and an ASCII string or NULL.
void diagnostic_append_number(struct text *payload, uint64_t number, size_t size);
void diagnostic_append_string(struct text *payload, const char *string);
