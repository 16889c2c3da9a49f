#include "core/profile/sources/lock_waits.h"

static const struct lock_rule native_rules[] = {
    {"*lll_lock_wait*", "native mutex", true},
    {"*lll_mutex_lock*", "native mutex", false},
    {"*pthread_mutex_*lock*", "native mutex", false},
    {"*pthread_rwlock_*rdlock*", "native read-write lock", false},
    {"*pthread_rwlock_*wrlock*", "native read-write lock", false},
    {"*pthread_spin_lock", "native spin lock", true},
    {"*sched_yield", NULL, true},
    {0},
};

void lock_judge_deinit(struct lock_judge *judge)
{
    vector_deinit(&judge->rules);
}

static const struct lock_rule *find_rule(const struct lock_rule *rule, const char *function)
{
    for (; rule && rule->function; rule++) {
        if (glob_match(rule->function, function))
            return rule;
    }
    return NULL;
}

static struct error *judge_new_frames(struct lock_judge *judge, const struct recorder *recorder)
{
    const struct program *program = recorder->program;
    const struct lock_rule *runtimes =
        program_offers(program, hangs.lock_rules) ? program->runtime.hangs.lock_rules : NULL;
    while (judge->rules.count < recorder->namer.names.frames.count) {
        const struct profile_frame *frame = recorder_frame(recorder, (uint32_t)judge->rules.count);
        const struct lock_rule *rule = find_rule(runtimes, frame->name);
        if (!rule && frame->kind == FRAME_NATIVE)
            rule = find_rule(native_rules, frame->name);
        TRY(vector_push(&judge->rules, rule));
    }
    return NULL;
}

struct error *lock_judge_cut(struct lock_judge *judge, struct recorder *recorder, bool is_running,
                             struct call_stack *stack, bool *is_known)
{
    const struct lock_rule *outermost = NULL;
    size_t callers = 0;
    bool spins = false;
    bool has_managed = false;
    TRY(judge_new_frames(judge, recorder));
    // A lock's code calls none of the program's own, so the search ends there.
    for (size_t place = stack->frames.count; place-- > 0;) {
        uint32_t frame = stack->frames.items[place];
        const struct lock_rule *rule = judge->rules.items[frame];
        enum frame_kind kind = recorder_frame(recorder, frame)->kind;
        has_managed |= frame_kind_is_managed(kind);
        if (!rule && kind == FRAME_MANAGED)
            break;
        if (!rule)
            continue;
        spins |= rule->is_slow_path;
        outermost = rule;
        callers = place;
    }
    bool waits = outermost && outermost->kind && (spins || !is_running);
    *is_known = waits || has_managed || !stack->is_broken;
    stack->frames.count = waits ? callers : 0;
    if (!waits)
        return NULL;
    // A stub may lie between the program and its runtime's lock.
    if (!string_starts_with(outermost->kind, "native"))
        recorder_cut_to_managed(recorder, stack);
    AUTO_TEXT struct text kind = {0};
    text_format(&kind, "[%s]", outermost->kind);
    return recorder_push(recorder, stack, text_string(&kind), FRAME_WAIT);
}
