#include "repl/commands/live/stepping.h"

#include "core/trace/stepping.h"

static struct error *await_reading(struct call *call, const struct collection_step *step)
{
    const struct collection_probes *probes = &step->probes;
    struct program *program = call->program;
    enum probe_mechanism mechanism;
    TRY(live_choose_mechanism(call->session, &mechanism));
    live_end_user_pause(call->session);
    for (bool armed = false;; armed = !live_obey_suspend(call->session)) {
        if (!armed)
            TRY(process_run_with_probes(program, probes->probes, probes->count, mechanism));
        TRY(progress_check(&call->session->progress));
        struct trace_event event;
        struct probe_reading reading = {0};
        TRY(tracer_wait(program->tracer, UINT64_MAX, &event));
        if (event.kind == TRACE_EXIT || event.kind == TRACE_EXEC)
            return event.kind == TRACE_EXIT
                       ? live_require(call->session, "gc")
                       : error_create(ERROR_NOT_FOUND, "the process called exec first");
        if (event.kind == TRACE_NOTHING)
            continue;
        TRY(program->runtime.live.read_probe(program->instance, &probes->probes[event.slot],
                                             &event.thread, &reading));
        if (collection_step_ends_at(step, &reading))
            return live_hold(call->session, event.thread.id);
        tracer_resume(program->tracer);
    }
}

struct error *run_to_collection(struct call *call, bool to_end)
{
    struct collection_step step;
    TRY(live_require(call->session, to_end ? "gc finish" : "gc next"));
    TRY(collection_step_init(&step, call->program, to_end));
    struct error *error = await_reading(call, &step);
    live_end_brief_pause(call->session);
    return error;
}
