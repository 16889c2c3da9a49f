// This file finds the file of a process's diagnostic socket. The kernel says where the process has
// bound it, so neither its TMPDIR nor its id in its own namespace has to be guessed.
#pragma once

#include "core/plugin.h"

// The descriptor is an O_PATH one, of a socket that the process's user owns.
struct error *socket_file_open(uint64_t pid, int *file) MUST_CHECK;
