// This file respells the names of types that the runtime's events have, as those of a dump are.
#pragma once

#include "core/plugin.h"

// "Map`2+Entry[K,V][]" and "Map`2+Entry<K,V>[]" both become "Map<K, V>+Entry[]".
void text_append_recorded_type(struct text *text, const char *name);
