// This function gives the names of symbols as people write them.
#pragma once

#include "core/base/text.h"

// The name is in the arena if it had to change. The result is NULL if memory ran out.
const char *symbol_demangle(const char *raw_name, struct arena *arena);
