// This file works the recorder of a process's runtime. If the runtime only streams its events, a
// detached coredig keeps them, and is asked in the plugin's place.
#pragma once

#include "core/program/program.h"
#include "core/recorder/file_at_end.h"

// This fails unless the runtime has a recorder.
struct error *runtime_recorder_require(const struct program *program) MUST_CHECK;

static inline bool runtime_recorder_needs_keeper(const struct program *program)
{
    return program->runtime.recorder.pump;
}

// With a recorder that needs a keeper, the calling process becomes that, and must go on to serve.
struct error *runtime_recorder_start(struct program *program,
                                     const struct recorder_request *request, void **state)
    MUST_CHECK;

// This returns when the recording has been stopped: by a request, because `is_told_to_end`, or by
// the end of the process. In the last case it first writes the file at the end.
void runtime_recorder_serve(struct program *program, void *state,
                            const struct detached_socket *socket, struct file_at_end *file_at_end,
                            bool (*is_told_to_end)(void));

// These fail with ERROR_NOT_FOUND if the process has no recording. If there is a keeper, the path
// of the file that it will leave when the process ends is appended to `file_at_end`.
struct error *runtime_recorder_status(struct program *program, struct recorder_status *status,
                                      struct text *file_at_end) MUST_CHECK;
struct error *runtime_recorder_stop(struct program *program) MUST_CHECK;

// The file is private, appears whole or not at all, and replaces no dump or recording.
struct error *runtime_recorder_dump(struct program *program, const char *path, uint64_t *size,
                                    struct partial *partial) MUST_CHECK;
