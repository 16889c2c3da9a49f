// This file says which JVM made a recording, on what machine, and with which flags.
#pragma once

#include "runtimes/hotspot/jfr/survey.h"

// This sets the recording's identity.
struct error *jfr_read_identity(struct jfr_recording *recording) MUST_CHECK;

// These are hooks of struct setup_facet.
void jfr_describe(void *instance, struct runtime_description *description);
struct error *jfr_machine(void *instance, struct machine *machine) MUST_CHECK;
struct error *jfr_each_flag(void *instance, setting_visitor *visit, void *context) MUST_CHECK;
