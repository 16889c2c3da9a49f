#include "repl/render/output.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "core/base/unicode.h"

// Keep colour, and leave the text on the screen.
#define DEFAULT_PAGER "if command -v less >/dev/null; then exec less -FRX; else exec more; fi"

void output_begin(struct output *output, bool paged)
{
    struct winsize size = {0};
    if (output->is_terminal)
        ioctl(fileno(output->file), TIOCGWINSZ, &size);
    const char *pager = getenv("PAGER");
    output->width = size.ws_col;
    output->height =
        paged && output->format == FORMAT_TEXT && (!pager || pager[0]) ? size.ws_row : 0;
}

static struct error *write_failure(const struct output *output)
{
    if (errno == EPIPE && (output->may_close || output->pager))
        return error_stop();
    return error_os(errno, "cannot write to %s", output->name);
}

static struct error *write_now(struct output *output, const struct text *text)
{
    FILE *file = output->pager ? output->pager : output->file;
    return fwrite(text_string(text), 1, text->length, file) == text->length ? NULL
                                                                            : write_failure(output);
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
    fflush(output->file);
    output->pager =
        popen(pager ? pager : DEFAULT_PAGER, "we"); // NOLINT(cert-env33-c): the user's own
    return release_held(output);
}

bool output_is_congested(const struct output *output)
{
    struct pollfd writable = {.fd = fileno(output->file), .events = POLLOUT};
    return poll(&writable, 1, 0) == 0;
}

struct error *output_flush(struct output *output)
{
    struct error *error = release_held(output);
    if (output->pager)
        pclose(TAKE(output->pager));
    if (fflush(output->file) != 0 && !error)
        error = write_failure(output);
    clearerr(output->file);
    return error_ignore(error, ERROR_STOP);
}

void text_append_inert(struct text *text, const char *string)
{
    size_t plain = 0;
    while (string[plain] >= ' ' && string[plain] <= '~')
        plain++;
    text_append_bytes(text, string, plain);
    text_append_escaped_string(text, string + plain, 0);
}
