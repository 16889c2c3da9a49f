// This file has a detached copy of coredig sample, and answer later commands.

#include <syslog.h>

#include "core/files/new_file.h"
#include "core/profile/sampler/profile_socket.h"
#include "repl/commands/live/detached_copy.h"
#include "repl/commands/live/open_ended.h"
#include "repl/commands/profiles/sampling_start.h"
#include "repl/language/arguments.h"

#define RETRY_NS NS_PER_SECOND
#define LAST_RETRY_NS (3600 * NS_PER_SECOND)

struct detached_sampling {
    const struct sampling_request *request;
    struct sampler *sampler;
};

static struct error *start(struct call *call, const struct detached_socket *socket, void *context)
{
    (void)socket;
    struct detached_sampling *detached = context;
    return sampling_start(call->session, detached->request, &detached->sampler);
}

// Nobody waits for this copy, so it tells the system's log of a failure, and tries again.
static void deliver(struct call *call, const struct sampling *sampling)
{
    AUTO_ERROR struct error *error = sampling_deliver(call, sampling);
    if (!error)
        return;
    syslog(LOG_ERR, "%s; the profile is kept for an hour, and written as soon as it can be",
           error->message);
    uint64_t until_ns = monotonic_ns() + LAST_RETRY_NS;
    do
        sleep_ns(RETRY_NS);
    while (error_consume(sampling_deliver(call, sampling)) && monotonic_ns() < until_ns &&
           !detached_copy_is_told_to_end());
}

static void serve(struct call *call, const struct detached_socket *socket, void *context)
{
    struct sampler *sampler = ((struct detached_sampling *)context)->sampler;
    struct limits limits;
    int asker = -1;
    error_destroy(limits_read(call, &limits));
    while (asker < 0 && !sampler_has_ended(sampler) && monotonic_ns() < limits.deadline_ns &&
           !detached_copy_is_told_to_end())
        profile_socket_serve(socket, sampler, &asker);
    detached_socket_remove(socket);
    AUTO_SAMPLING struct sampling sampling = {0};
    bool has_profile =
        call_option(call, "output") && !error_consume(sampler_read(sampler, true, NULL, &sampling));
    sampler_destroy(sampler);
    if (has_profile)
        deliver(call, &sampling);
}

struct error *sampling_detach(struct call *call, const struct sampling_request *request)
{
    const char *path = call_option(call, "output");
    if (path && path_is_stream(path))
        return call_misused(call, "with --detach, --output takes a regular file");
    if (!path && call_option(call, "duration"))
        return call_misused(call, "a detached profile that ends by itself needs an --output");
    TRY(limits_read(call, &(struct limits){0}));
    return detached_copy_leave(
        call, &(struct detached_work){start, serve, &(struct detached_sampling){request, NULL}});
}
