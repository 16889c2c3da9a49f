// A thread that waits for a task waits for the threads that are running it, or what it awaits.
#pragma once

#include "runtimes/dotnet/hangs/wait_site.h"

// The sites are those of all managed threads.
struct error *task_waits_visit(struct lock_search *search, struct wait_site *sites, size_t count)
    MUST_CHECK;
