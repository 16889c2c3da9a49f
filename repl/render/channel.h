// A channel is a stream that coredig writes to, with the spool that stands in front of its reader.
#pragma once

#include "repl/render/spool.h"

struct channel {
    FILE *file;
    // The spool is NULL if no reader can hold a write up, as with a regular file.
    struct spool *spool;
};

// The channel takes the spool, even if this fails.
struct error *channel_init(struct channel *channel, struct spool *spool) MUST_CHECK;

// This closes a channel that has a spool, without waiting for its reader.
void channel_deinit(struct channel *channel);

// This flushes the stream and settles its spool. It gives the errno of a write that failed, or 0.
int channel_flush(const struct channel *channel);
