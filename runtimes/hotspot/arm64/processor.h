// This is HotSpot on arm64.
#pragma once

#include "runtimes/hotspot/vm/processor.h"

extern const struct jvm_processor jvm_arm64;
