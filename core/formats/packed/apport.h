// These functions read the core in one of apport's crash reports, which has it as lines of base64
// under the key CoreDump.
#pragma once

#include <stdio.h>

#include "core/base/text.h"

// This reads up to the first of those lines. The result is false if the report has none.
bool apport_find_core(FILE *report);

// This replaces the bytes with the next ones of the core, which is compressed. They are empty at
// the core's end.
void apport_read_core(FILE *report, struct text *bytes);
