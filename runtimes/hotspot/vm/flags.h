// This file reads the JVM's flags, with their values and who set them, and the machine as it saw
// it.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are the `machine` and `settings` hooks of struct setup_facet.
struct error *flags_read_machine(void *instance, struct machine *machine) MUST_CHECK;
struct error *flags_each(void *instance, setting_visitor *visit, void *context) MUST_CHECK;
