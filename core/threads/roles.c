#include "core/threads/roles.h"

static bool rule_matches(const struct role_rule *rule, const struct any_thread *thread)
{
    return (!rule->name || (thread->name && glob_match(rule->name, thread->name))) &&
           (!rule->function || stack_group_has(thread->stack, rule->function));
}

static bool runs_in_runtime(const struct program *program, const struct any_thread *thread)
{
    struct runtime_description runtime;
    program_describe(program, &runtime);
    vector_each (frame, &thread->stack->trace.frames) {
        if (runtime.module && frame->module_start == runtime.module->start)
            return true;
    }
    return false;
}

const char *thread_role(const struct program *program, const struct any_thread *thread)
{
    if (thread->managed.role || thread->is_virtual)
        return thread->managed.role;
    const struct role_rule *rule = program->runtime.threads.role_rules;
    // A program may give its own threads any name.
    for (; rule && rule->role; rule++) {
        if ((rule->function || !thread->stack->own) && rule_matches(rule, thread))
            return rule->role;
    }
    bool is_foreign = thread->is_described && !thread->managed.is_managed;
    if (thread->id == program->target->pid)
        return is_foreign ? "launcher" : "main";
    return is_foreign && runs_in_runtime(program, thread) ? "runtime" : NULL;
}
