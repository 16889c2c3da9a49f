// These functions reach a socket at which a live process takes commands, in whichever namespaces it
// is, and make sure that it is that process's own.
#pragma once

#include <sys/types.h>

#include "core/plugin.h"

// This appends the value of a line of /proc/PID/status, whose name is such as "Uid". The result is
// false if there is none.
bool process_read_status(uint64_t pid, const char *name, struct text *value);

// This gives the field at that position in a line of fields with blanks between them.
const char *process_field_at(const char *line, unsigned position);

// This appends the path to which the process has bound a listening socket whose name matches the
// pattern. It appends nothing if there is none.
struct error *process_find_listener(uint64_t pid, const char *pattern, struct text *path)
    MUST_CHECK;

// This opens a path as the process sees it, with O_PATH and these flags. The result is -1, with
// errno set, if that fails.
int process_open_path(uint64_t pid, const char *path, int flags);

// The descriptor is an O_PATH one, of a socket that the process's user owns. The remedy ends the
// message about any other file. A path that is not there gives ERROR_NOT_FOUND.
struct error *process_socket_open(uint64_t pid, const char *path, const char *remedy, int *file)
    MUST_CHECK;

// This connects to that file, and fails unless the process itself listens there. The connection
// does not block. A full backlog is an ERROR_OS with EAGAIN.
struct error *process_socket_connect(uint64_t pid, int file, const char *remedy, int *connection)
    MUST_CHECK;
