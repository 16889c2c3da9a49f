// A detached profile answers on a Unix socket, in a folder that only its user can enter. Each side
// also checks that the other is that user. A process has at most one such profile for each user.
#pragma once

#include "core/profile/sampler/sampler.h"

struct profile_socket {
    int folder;
    int descriptor;
    char name[64];
};

// This fails if the process has a detached profile already. Deinit the socket even then.
struct error *profile_socket_listen(struct profile_socket *socket, uint64_t pid) MUST_CHECK;

// This takes the socket's name away, so that no one else connects.
void profile_socket_remove(const struct profile_socket *socket);
void profile_socket_deinit(struct profile_socket *socket);

// This answers one request, or waits for a moment. If that was to stop, `asker` is the connection
// to close once the profile has ended. It is -1 otherwise.
void profile_socket_serve(const struct profile_socket *socket, struct sampler *sampler, int *asker);

// These two are the other side. They fail with ERROR_NOT_FOUND if the process has no detached
// profile.
struct error *detached_profile_read(uint64_t pid, bool wants_stacks, struct progress *progress,
                                    struct sampling *sampling) MUST_CHECK;
struct error *detached_profile_stop(uint64_t pid, struct progress *progress) MUST_CHECK;
