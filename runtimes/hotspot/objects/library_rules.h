// This table is the `library_rules` of struct objects_facet.
#pragma once

#include "core/plugin.h"

extern const struct library_rule java_library_rules[];
