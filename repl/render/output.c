#include "repl/render/output.h"

#include <errno.h>
#include <sys/ioctl.h>

// The options make less keep colour, and leave the text on the screen.
#define DEFAULT_PAGER "if command -v less >/dev/null; then exec less -FRX; else exec more; fi"

unsigned terminal_width(int descriptor)
{
    struct winsize size = {0};
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void output_begin(struct output *output, bool paged)
{
    struct winsize size = {0};
    if (output->is_terminal)
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    const char *pager = getenv("PAGER");
    output->width = size.ws_col;
    paged &= output->format == FORMAT_TEXT && (!pager || pager[0]) && !output->pager.pid;
    output->height = paged ? size.ws_row : 0;
}

static const struct channel *channel_in_use(const struct output *output)
{
    return output->pager.pid ? &output->pager.input : &output->channel;
}

static struct error *write_failure(struct output *output, int failure)
{
    output->was_cut |= failure == ENOBUFS;
    if (failure == ENOBUFS || (failure == EPIPE && (output->may_close || output->pager.pid)))
        return error_stop();
    return error_os(failure, "cannot write to %s", output->name);
}

// What follows a cut is the end of the table, and the row that marks it as partial.
static struct error *write_now(struct output *output, const struct text *text)
{
    const struct channel *channel = channel_in_use(output);
    if (text->length == 0)
        return NULL;
    if (channel->spool && !output->was_cut && !spool_await_room(channel->spool))
        return write_failure(output, ENOBUFS);
    return fwrite(text->data, 1, text->length, channel->file) == text->length
               ? NULL
               : write_failure(output, errno);
}

static struct error *release_held(struct output *output)
{
    AUTO_TEXT struct text held = output->held;
    output->held = (struct text){0};
    output->held_lines = 0;
    output->height = 0;
    TRY(text_check(&held));
    return write_now(output, &held);
}

struct error *output_write(struct output *output, const struct text *text)
{
    TRY(text_check(text));
    output->has_written |= text->length > 0;
    if (output->height == 0)
        return write_now(output, text);
    text_append_bytes(&output->held, text->data, text->length);
    for (size_t i = 0; i < text->length; i++)
        output->held_lines += text->data[i] == '\n';
    if (output->held_lines < output->height)
        return NULL;

    const char *pager = getenv("PAGER");
    setenv("LESS", "FRX", false);
    TRY(shell_start(&output->pager, pager ? pager : DEFAULT_PAGER, &(struct map){0},
                    output->pager_owner));
    return release_held(output);
}

bool output_is_congested(const struct output *output)
{
    struct spool *spool = channel_in_use(output)->spool;
    return spool && spool_is_congested(spool);
}

struct error *output_flush(struct output *output)
{
    struct error *error = release_held(output);
    const struct channel *channel = channel_in_use(output);
    int failure = channel_flush(channel);
    if (failure && !error)
        error = write_failure(output, failure);
    clearerr(channel->file);
    return error_ignore(error, ERROR_STOP);
}
