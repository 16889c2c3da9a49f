// This file reads the monitors of `synchronized`: who holds them, who is entering them, and who is
// in `wait`.
#pragma once

#include "runtimes/hotspot/hangs/search.h"

// These visit a thread's wait, if it is at a monitor, and that monitor's owner if it has one on
// record.
struct error *monitors_visit_wait(struct java_search *search, const struct locker *locker)
    MUST_CHECK;
struct error *monitors_visit_parked(struct java_search *search, const struct virtual_thread *thread)
    MUST_CHECK;

// This visits what threads hold by way of their lock stacks, which their monitors do not record.
struct error *monitors_visit_lock_stacks(struct java_search *search) MUST_CHECK;

// This visits the owners that monitors record.
struct error *monitors_visit_owners(struct java_search *search) MUST_CHECK;

// Before lock stacks, a locked object's mark word pointed into its holder's stack.
struct error *monitors_visit_mark(struct java_search *search, uint64_t object, uint64_t mark)
    MUST_CHECK;

enum {
    LOCK_BITS = 3 // They are clear in the mark word of an object that is locked without a monitor.
};
