// This file tells one JVM from another by its statics, which a heap dump has as a core does.
#pragma once

#include "core/plugin.h"

// This is the hook `identify` of struct setup_facet.
struct error *java_identify(void *instance, struct process_identity *identity) MUST_CHECK;
