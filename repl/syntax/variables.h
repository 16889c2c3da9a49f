// The $NAMEs of a session, which a map holds by name.
#pragma once

#include "core/base/cell.h"

struct session_variable {
    const char *text; // as it was written
    struct cell cell;
};
