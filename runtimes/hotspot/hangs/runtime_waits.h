// This file finds the waits that the JVM imposes itself: for a class's initialiser, and for a
// safepoint.
#pragma once

#include "runtimes/hotspot/hangs/search.h"

struct error *runtime_waits_visit_classes(struct java_search *search) MUST_CHECK;
struct error *runtime_waits_visit_safepoint(struct java_search *search) MUST_CHECK;
