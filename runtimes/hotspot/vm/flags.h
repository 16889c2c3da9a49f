// The JVM's flags, with their values and who set them, and the machine as it saw it.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// The `machine` and `settings` of struct runtime.
struct error *flags_read_machine(void *instance, struct machine *machine) MUST_CHECK;
struct error *flags_each(void *instance, setting_visitor *visit, void *context) MUST_CHECK;
