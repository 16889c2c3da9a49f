// This file finds what each blocked thread waits for, and who holds that.
#pragma once

#include "runtimes/dotnet/hangs/search.h"

// This does what the `waits` of struct hangs_facet does. The search's first six members must be
// set.
struct error *dotnet_each_wait(struct lock_search given) MUST_CHECK;
