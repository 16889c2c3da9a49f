// The JVM's record of the error that made it give up.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// The `fatal_errors` of struct runtime. It leaves signals to core.
struct error *java_fatal_errors(void *instance, bool thorough, fatal_error_visitor *visit,
                                void *context) MUST_CHECK;
