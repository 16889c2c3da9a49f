// This is HotSpot on x86-64.
#pragma once

#include "runtimes/hotspot/vm/processor.h"

extern const struct jvm_processor jvm_x86_64;
