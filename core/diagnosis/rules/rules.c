#include "core/diagnosis/rules/rules.h"

// A cause comes before its effects, since that is the order of findings that are equally severe.
static const struct {
    const char *subject;
    diagnosis_rule *run;
} rules[] = {
    {"the crash", find_crash},
    {"deadlocks", find_deadlocks},
    {"abandoned locks", find_abandoned_locks},
    {"safepoints", find_stuck_safepoint},
    {"errors that were caught", find_caught_shortage},
    {"finalizers", find_blocked_finalizer},
    {"queues for locks", find_contention},
    {"queues of thread pools", find_starvation},
    {"limits", find_near_limit},
    {"the number of threads", find_thread_leak},
    {"exceptions", find_exception_storm},
    {"collections", find_collector_pressure},
    {"leak suspects", find_leaks},
    {"native memory", find_native_memory},
    {"free space", find_fragmentation},
};

struct error *diagnose(struct facts *facts, struct findings *findings)
{
    TRY(facts_gather(facts, findings));
    array_each (rule, rules)
        TRY(facts_go_on_without(facts, findings, rule->subject, rule->run(facts, findings)));
    return NULL;
}
