// A source of samples is one kind of profile. The sampler calls its hooks in the order below, each
// with the source's own state, which is zeroed at first. Any but `step` and `conclude` may be NULL.
#pragma once

#include "core/profile/recording/recorder.h"

struct sample_source {
    const char *title;    // This reads as "CPU" or "Allocation".
    const char *if_empty; // This says what a profile without stacks means, unless that is idleness.
    size_t state_size;
    size_t thread_state_size;
    bool traces; // The source keeps the process traced while it samples.

    // These two are called on the thread that runs commands. The first does what is slow while the
    // process still runs. The second opens events on the threads of `paused`, and enables them.
    struct error *(*prepare)(void *state, struct recorder *recorder);
    struct error *(*open)(void *state, struct recorder *recorder, const struct target *paused);

    // The rest are called on the sampler's own thread, once the process has been let go. A source
    // may trace the process from there, with the recorder's program.
    struct error *(*start)(void *state, struct recorder *recorder);

    // This waits for no more than some tens of milliseconds, and records what has come.
    struct error *(*step)(void *state, struct recorder *recorder);

    // This records all that the source still holds, since the history is about to be read. Sampling
    // may go on afterwards.
    struct error *(*flush)(void *state, struct recorder *recorder);

    // The sampling has the history, in the source's own unit. This ends with sampling_account(). If
    // only the summary is wanted, it may leave out work that the process would notice.
    struct error *(*conclude)(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling);

    // This is called last, whatever has failed, and on the sampler's thread if that was started.
    void (*close)(void *state, struct recorder *recorder);
};
