// This file leaves a copy of coredig behind, which goes on with a command's work on the process,
// and answers later commands.
#pragma once

#include "core/target/linux/detached_socket.h"
#include "repl/language/command.h"

// Both hooks run in the copy, whose session has a program of its own. It ends when `serve` returns,
// which removes the socket.
struct detached_work {
    struct error *(*start)(struct call *call, const struct detached_socket *socket, void *context);
    void (*serve)(struct call *call, const struct detached_socket *socket, void *context);
    void *context;
};

// This returns once the copy has started, or with the message of its failure.
struct error *detached_copy_leave(struct call *call, const struct detached_work *work) MUST_CHECK;

// This says whether the copy has had SIGTERM or SIGINT since it last asked.
bool detached_copy_is_told_to_end(void);
