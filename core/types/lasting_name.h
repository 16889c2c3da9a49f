// A lasting name can be compared between two runs of a program, whichever file it was read from.
#pragma once

#include "core/base/text.h"

// This appends the name of a type, a function or a field without the address and the serial number
// that a runtime gives to a class that it generates: "Shop$$Lambda$14/0x0000000800c03000.run"
// becomes "Shop$$Lambda.run".
void text_append_lasting_name(struct text *text, const char *name);
