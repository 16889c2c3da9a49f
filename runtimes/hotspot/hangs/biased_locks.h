// This file finds the holders of biased locks, which JDK 8 and 11 use by default. Such an object's
// mark word names a thread whether or not that holds it, so only the thread's frames can tell.
#pragma once

#include "runtimes/hotspot/hangs/search.h"

// A lock for which another thread waits has lost its bias, and is left out.
struct error *biased_locks_visit_holders(struct java_search *search) MUST_CHECK;
