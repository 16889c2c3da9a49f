// A rule reads the facts, and adds what it finds. It knows no runtime. docs/diagnosis.md lists the
// rules with their thresholds.
#pragma once

#include "core/diagnosis/facts.h"

typedef struct error *diagnosis_rule(struct facts *facts, struct findings *findings);

diagnosis_rule find_crash, find_caught_shortage;                           // crashes.c
diagnosis_rule find_deadlocks, find_abandoned_locks, find_stuck_safepoint; // locks.c
diagnosis_rule find_contention;                                            // contention.c
diagnosis_rule find_starvation;                                            // starvation.c
diagnosis_rule find_blocked_finalizer;                                     // finalizer.c
diagnosis_rule find_thread_leak;                                           // threads.c
diagnosis_rule find_near_limit, find_collector_pressure;                   // limits.c
diagnosis_rule find_exception_storm;                                       // storms.c
diagnosis_rule find_leaks;                                                 // leaks.c
diagnosis_rule find_native_memory;                                         // native.c
diagnosis_rule find_fragmentation;                                         // fragmentation.c

// This gathers the facts, and runs every rule on them.
struct error *diagnose(struct facts *facts, struct findings *findings) MUST_CHECK;
