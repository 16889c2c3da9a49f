// Paths as a process saw them under another root.
#pragma once

#include "core/base/text.h"

// Appends the root and the path with its symbolic links followed, so that neither an absolute link
// nor ".." leads out. A path that leads nowhere is still given, for opening it to fail.
void text_append_rooted(struct text *text, const char *root, const char *path);
