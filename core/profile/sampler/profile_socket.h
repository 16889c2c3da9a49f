// This file has what a detached profile and its clients say to each other.
#pragma once

#include "core/profile/sampler/sampler.h"
#include "core/target/linux/detached_socket.h"

// This answers one request, or waits for a moment. If that was to stop, `asker` is the connection
// to close once the profile has ended. It is -1 otherwise.
void profile_socket_serve(const struct detached_socket *socket, struct sampler *sampler,
                          int *asker);

// These two are the other side. They fail with ERROR_NOT_FOUND if the process has no detached
// profile.
struct error *detached_profile_read(uint64_t pid, bool wants_stacks, struct progress *progress,
                                    struct sampling *sampling) MUST_CHECK;
struct error *detached_profile_stop(uint64_t pid, struct progress *progress) MUST_CHECK;
