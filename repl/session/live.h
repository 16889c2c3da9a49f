// This file decides when a live process is paused. The user pauses it by attaching at the prompt,
// by `pause`, or at a breakpoint, and it stays so until they let it go. Otherwise a command that
// needs a pause makes one, which lasts while commands follow at once and ends before coredig waits
// for anything.
#pragma once

#include "core/trace/process.h"
#include "repl/session/session.h"

// But for the last, each asks more than the one before it.
enum pause_need {
    PAUSE_ANYWHERE,
    PAUSE_PREFER_REST, // A running process is paused between collections; a paused one stays put.
    PAUSE_AT_REST,     // Even a paused process first finishes its collection.
    PAUSE_NEVER,
};

// This says whether any thread of a process is stopped, or could come to wait for coredig.
bool live_is_traced(const struct session *session);

// This says whether the command that is ending was the only user of the process, and is no part of
// a script.
bool live_is_between_uses(const struct session *session);

// These replace the session's target. A program that stays at its exec goes on to its own code when
// a command first needs that.
struct error *live_attach(struct session *session, const char *pid_or_name) MUST_CHECK;
struct error *live_launch(struct session *session, char *const *arguments, bool stays_at_exec)
    MUST_CHECK;

// This starts the session's launched program once more, paused at its exec. It is the caller's.
struct error *live_launch_copy(struct session *session, struct program **program) MUST_CHECK;

// Where safe breakpoints are forbidden, every launched program stays at its exec.
// This takes it on to its own code, and does nothing for any other target.
struct error *live_finish_start(struct session *session) MUST_CHECK;

// This fails unless the target is a process that has not ended.
struct error *live_require(struct session *session, const char *command) MUST_CHECK;

// These do nothing for a dump.
struct error *live_prepare(struct session *session, enum pause_need need) MUST_CHECK;
void live_end_brief_pause(struct session *session);

// This pauses the process on the user's behalf, and selects the thread unless that is 0.
struct error *live_hold(struct session *session, uint64_t thread) MUST_CHECK;
void live_let_go(struct session *session);

// The caller is about to let the process run traced, so the next pause is not the user's.
void live_end_user_pause(struct session *session);

// This deletes the breakpoints, and says so, if the process has called exec since they were set.
void live_drop_stale_breakpoints(struct session *session);

// This warns each time that it chooses unsafe breakpoints.
struct error *live_choose_mechanism(struct session *session, enum probe_mechanism *mechanism)
    MUST_CHECK;

// This suspends coredig, once any sampler has let the process go. A signal's handler may call it.
void live_suspend(struct session *session);

// This obeys a Ctrl-Z, and says whether there was one. It lets the process go first, since threads
// would wait for a suspended tracer.
bool live_obey_suspend(struct session *session);

// This consumes a Ctrl-C, which is the normal end of an open-ended command.
bool live_take_interrupt(struct session *session);

// The result is "paused", "running" or "ended", or NULL for a dump.
const char *live_state(struct session *session);

// This appends how the process ended, as in "exited with status 3".
void live_append_ending(struct session *session, struct text *text);
