// This file reads the JVM's record of the error that made it give up.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `fatal_errors` hook of struct code_facet. It leaves signals to core.
struct error *java_fatal_errors(void *instance, bool thorough, fatal_error_visitor *visit,
                                void *context) MUST_CHECK;
