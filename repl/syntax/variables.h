// A variable is one of a session's $NAMEs, which a map holds by name.
#pragma once

#include "core/base/cell.h"

struct session_variable {
    const char *text; // The text is the value as it was written.
    struct cell cell;
};
