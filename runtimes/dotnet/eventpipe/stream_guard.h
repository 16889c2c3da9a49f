// A runtime drops events that its reader is too slow for, and ends a session whose reader has gone.
// But it cannot exit while a reader that is suspended leaves its events unread. So a guard, a small
// process of its own, cuts the connection if coredig is suspended and events are waiting.
#pragma once

#include <sys/types.h>

#include "core/plugin.h"

// A zeroed guard is not running.
struct stream_guard {
    pid_t pid;
    int leash; // The guard ends when this is closed, and so when coredig ends.
};

struct error *stream_guard_init(struct stream_guard *guard, int connection) MUST_CHECK;
void stream_guard_deinit(struct stream_guard *guard);
