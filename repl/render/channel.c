#include "repl/render/channel.h"

#include <errno.h>

struct error *channel_init(struct channel *channel, struct spool *spool)
{
    *channel = (struct channel){spool_open_stream(spool), spool};
    if (channel->file)
        return NULL;
    spool_close(TAKE(channel->spool));
    return error_no_memory();
}

void channel_deinit(struct channel *channel)
{
    if (!channel->spool)
        return;
    fclose(TAKE(channel->file));
    spool_close(TAKE(channel->spool));
}

int channel_flush(const struct channel *channel)
{
    if (fflush(channel->file) != 0)
        return errno;
    if (!channel->spool)
        return 0;
    spool_settle(channel->spool);
    return spool_take_failure(channel->spool);
}
