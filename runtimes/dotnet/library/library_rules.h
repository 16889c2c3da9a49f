// This table is the `library_rules` of struct objects_facet, for both .NET runtimes.
#pragma once

#include "core/plugin.h"

extern const struct library_rule dotnet_library_rules[];
