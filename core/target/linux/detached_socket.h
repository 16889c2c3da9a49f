// A detached copy of coredig answers on a Unix socket, in a folder that only its user can enter.
// Each side also checks that the other is that user. A process has at most one such copy for each
// user and each command, such as "profile".
#pragma once

#include "core/base/progress.h"
#include "core/base/text.h"

struct detached_socket {
    int folder;
    int descriptor;
    char name[64];
};

// This fails if the process has such a copy already. Deinit the socket even then.
struct error *detached_socket_listen(struct detached_socket *socket, const char *command,
                                     uint64_t pid) MUST_CHECK;

// This opens the folder of this user's sockets. It fails with ERROR_NOT_FOUND if there is none.
// The caller closes the descriptor, even after a failure.
struct error *detached_folder_open(int *folder) MUST_CHECK;

// This takes the socket's name away, so that no one else connects.
void detached_socket_remove(const struct detached_socket *socket);
void detached_socket_deinit(struct detached_socket *socket);

struct detached_request {
    char kind;
    int file; // This descriptor goes along, unless it is -1.
};

// This gives a connection with its request, or -1 if none has come, for which it may wait a moment.
// The caller closes the connection, which ends the answer, and the request's file.
int detached_socket_accept(const struct detached_socket *socket, bool waits,
                           struct detached_request *request);
void detached_socket_answer(int connection, struct bytes answer);

// This is the other side. It fails with ERROR_NOT_FOUND if there is no such copy.
struct error *detached_socket_ask(const char *command, uint64_t pid,
                                  struct detached_request request, struct progress *progress,
                                  struct text *answer) MUST_CHECK;
