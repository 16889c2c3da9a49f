// This is the reader of a JVM's own memory, in a core or a process.
#pragma once

#include "runtimes/hotspot/vm/reader.h"

extern const struct jvm_reader jvm_memory_reader;
