// The `library_rules` of struct runtime.
#pragma once

#include "core/api/library_rules.h"

extern const struct library_rule java_library_rules[];
