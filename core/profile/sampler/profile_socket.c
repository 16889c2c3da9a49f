#include "core/profile/sampler/profile_socket.h"

#include "core/profile/sampler/transfer.h"

enum {
    ASK_FOR_SUMMARY = 's',
    ASK_FOR_STACKS = 'd',
    ASK_TO_STOP = 'q',
};

static void answer(int connection, struct sampler *sampler, bool wants_stacks)
{
    AUTO_SAMPLING struct sampling sampling = {0};
    AUTO_ERROR struct error *error = sampler_read(sampler, wants_stacks, NULL, &sampling);
    AUTO_TEXT struct text message = {0};
    transfer_append(&message, &sampling, wants_stacks, error);
    detached_socket_answer(connection, text_bytes(&message));
}

void profile_socket_serve(const struct detached_socket *socket, struct sampler *sampler, int *asker)
{
    struct detached_request request;
    *asker = detached_socket_accept(socket, true, &request);
    close_indirect(&request.file);
    if (*asker < 0 || request.kind == ASK_TO_STOP)
        return;
    answer(*asker, sampler, request.kind == ASK_FOR_STACKS);
    close(*asker);
    *asker = -1;
}

static struct error *ask(uint64_t pid, char kind, struct progress *progress, struct text *reply)
{
    return detached_socket_ask("profile", pid, (struct detached_request){kind, -1}, progress,
                               reply);
}

struct error *detached_profile_read(uint64_t pid, bool wants_stacks, struct progress *progress,
                                    struct sampling *sampling)
{
    AUTO_TEXT struct text reply = {0};
    TRY(ask(pid, wants_stacks ? ASK_FOR_STACKS : ASK_FOR_SUMMARY, progress, &reply));
    return transfer_read(text_bytes(&reply), sampling);
}

struct error *detached_profile_stop(uint64_t pid, struct progress *progress)
{
    AUTO_TEXT struct text reply = {0};
    return ask(pid, ASK_TO_STOP, progress, &reply);
}
