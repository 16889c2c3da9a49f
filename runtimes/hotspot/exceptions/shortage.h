// This file tells from the message of an OutOfMemoryError which memory ran out.
#pragma once

#include "core/plugin.h"

#define OUT_OF_MEMORY_ERROR "java.lang.OutOfMemoryError"

// The message may be NULL.
struct shortage java_find_shortage(const char *message);
