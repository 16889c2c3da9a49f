// The core in one of apport's crash reports: lines of base64 under the key CoreDump.
#pragma once

#include <stdio.h>

#include "core/base/text.h"

// Reads up to the first of those lines; false if the report has none.
bool apport_find_core(FILE *report);

// Replaces the bytes with the next ones of the core, which is compressed; none at its end.
void apport_read_core(FILE *report, struct text *bytes);
