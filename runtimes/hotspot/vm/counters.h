// This file reads the counters that the JVM keeps for jstat, by their names:
// "sun.gc.collector.0.invocations". All are unknown under -XX:-UsePerfData.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

struct cell counter_read(struct hotspot *jvm, enum cell_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

// This appends nothing if there is no such counter.
void counter_append_text(struct hotspot *jvm, const char *name, struct text *text);

// This converts from the ticks in which counters keep time.
struct cell counter_microseconds(struct hotspot *jvm, struct cell ticks);
