// This file searches the heap for every lock that is held, and for the counts of waiters.
#pragma once

#include "runtimes/dotnet/hangs/search.h"

// This does what the `locks` of struct hangs_facet does. The search's first six members must be
// set.
struct error *dotnet_each_lock(struct lock_search given) MUST_CHECK;
