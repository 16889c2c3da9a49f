// Readers are whoever reads coredig's output: its standard streams, a pager, a shell command or a
// named pipe. What they are slow to take is spooled, and coredig waits for them only between
// commands, once it has ended any pause of its own making. Signals work during every such wait.
#pragma once

#include "core/base/vector.h"
#include "repl/render/output.h"

struct session;

struct readers {
    struct spool_owner owner;
    struct channel standard_output;
    struct channel standard_error;
    bool share_spool; // Both are one pipe or terminal, so one queue keeps them in order.
    // This command's rows go to standard error, since the file that it writes is standard output.
    bool is_diverted;
    struct text deferred_messages; // These messages wait for the pager to end.
    VECTOR(struct spool *) unread; // These results are on their way into named pipes.
};

// This gives the session its standard output and standard error. Even if it fails, messages can be
// written.
struct error *readers_init(struct session *session, FILE *results, FILE *messages) MUST_CHECK;
void readers_deinit(struct readers *readers);

// This writes to standard error, after the results that came before.
void readers_write_message(struct session *session, const struct text *message);

// This lets the readers take what was written, before another program writes to the same place.
// While a process is held, it waits only a moment.
struct error *readers_settle(struct session *session) MUST_CHECK;

// This closes the shell's input, and waits for the shell to end. Only a command that could not be
// run is a failure: grep finding nothing is not.
struct error *readers_await_shell(struct session *session, struct shell *shell) MUST_CHECK;
struct error *readers_await_pager(struct session *session) MUST_CHECK;

// This waits for the pager and the standard streams, and at the end of the session also for named
// pipes. After an interrupt, what they do not take at once is dropped.
struct error *readers_await(struct session *session, bool is_end) MUST_CHECK;
