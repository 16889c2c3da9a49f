// This facet works a running runtime's own recorder, for `record`. A process has at most one
// recording of coredig's, which outlasts the command that starts it. The process is never paused
// for these hooks, and each of them gives up on a runtime that does not answer.
#pragma once

#include "core/api/target.h"
#include "core/base/cell.h"
#include "core/base/partial.h"

struct recorder_request {
    const char *settings; // This says what to record, in the plugin's terms. NULL is its default.

    // Older events are dropped past either bound. With 0 the plugin chooses, and bounds the size.
    uint64_t max_age_ns;
    uint64_t max_size;
};

// A figure that the recorder does not tell is unknown, as is a bound that it does not have.
struct recorder_status {
    char settings[256]; // The text is empty if they are unknown.
    struct cell running_ns;
    struct cell size; // It keeps so many bytes now.
    struct cell max_age_ns;
    struct cell max_size;
    struct cell lost_events;
    char note[400]; // Unless it is empty, this sentence says what the recording lacks.
};

// This makes a private temporary file without a name, which the caller closes.
struct error *recorder_open_scratch(int *file) MUST_CHECK;

// These two tell a recorder what its runtime's events do not, of a process that is running.
struct running_usage {
    uint64_t cpu_ns;
    uint64_t resident;
    uint64_t threads;
};

struct error *recorder_read_usage(const struct target *target, struct running_usage *usage)
    MUST_CHECK;

typedef struct error *thread_name_visitor(void *context, uint64_t own_id, const char *name);
struct error *recorder_each_thread(const struct target *target, thread_name_visitor *visit,
                                   void *context) MUST_CHECK;

// A plugin that has this facet has all of its hooks, but for the last two. With no recording,
// `status`, `dump` and `stop` fail with ERROR_NOT_FOUND.
struct recorder_facet {
    uint32_t size; // It is sizeof(struct recorder_facet), as the plugin was compiled.

    const char *format; // This is the `format` that `info` gives for what `dump` writes.

    // This fails with ERROR_USAGE if there is a recording already, or the settings are unknown.
    struct error *(*start)(void *instance, const struct recorder_request *request);

    // The status is zeroed before the call.
    struct error *(*status)(void *instance, struct recorder_status *status);

    // This writes what has been kept so far to an empty regular file, and goes on recording. Core
    // has made the file private, and names it only after a success.
    struct error *(*dump)(void *instance, int file, struct partial *partial);

    // This ends the recording, and discards it.
    struct error *(*stop)(void *instance);

    // A runtime that only streams its events has these two. Core then calls all the hooks in a
    // detached process, and gives the others what `open` has made in place of the instance. `stop`
    // frees that, and is called even if `start` fails.
    struct error *(*open)(void *instance, void **state);

    // Core calls this over and over between the others. It waits for a tenth of a second at most,
    // and gives false once the process has gone. Core then calls `dump` a last time.
    bool (*pump)(void *state);
};
