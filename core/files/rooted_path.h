// These functions open files as a process saw them under another root: neither an absolute symbolic
// link nor ".." leads out of that root.
#pragma once

#include "core/base/text.h"

// This opens a regular file to read it, and refuses anything else before it is opened. Without a
// root, the path is an ordinary one.
struct error *rooted_path_open(const char *root, const char *path, int *descriptor) MUST_CHECK;

// This names the file, and serves to open it where the kernel lacks openat2. It appends the root
// and the path, with its symbolic links followed. A path that leads nowhere is still given, so that
// opening it fails.
void rooted_path_resolve(struct text *text, const char *root, const char *path);
