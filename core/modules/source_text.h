// This file reads the text of the source files that debug data name, where they are at hand.
#pragma once

#include "core/modules/module.h"

// The text is empty if the path is NULL or no such file is found. It lives as long as the modules.
struct bytes source_find(struct modules *modules, const char *path);

// This also looks in the folder of the function's package, where Java keeps a file that it records
// by name alone. The function may be NULL.
struct bytes source_find_for(struct modules *modules, const char *path, const char *function);

// The result is false if there is no such line. Lines count from 1, and tabs become spaces.
bool source_append_line(struct bytes source, unsigned line, struct text *text);

// This gives the last part of a source file's path, on whichever system that was compiled.
const char *source_base_name(const char *path);
