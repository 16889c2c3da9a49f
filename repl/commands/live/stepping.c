#include "repl/commands/live/stepping.h"

static bool is_wanted_stop(const struct probe_reading *reading, bool to_end, bool in_background)
{
    if (!to_end)
        return reading->kind == READING_BEGAN;
    return reading->kind == READING_ENDED && !(in_background && reading->background_still_going);
}

static struct error *await_reading(struct call *call, const struct collection_probes *probes,
                                   bool to_end, bool in_background)
{
    struct program *program = call->program;
    enum probe_mechanism mechanism;
    TRY(live_choose_mechanism(call->session, &mechanism));
    call->session->holds_process = false;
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
        TRY(program->runtime.read_probe(program->instance, &probes->probes[event.slot],
                                        &event.thread, &reading));
        if (is_wanted_stop(&reading, to_end, in_background))
            return live_hold(call->session, event.thread.id);
        tracer_resume(program->tracer);
    }
}

struct error *run_to_collection(struct call *call, bool to_end)
{
    struct program *program = call->program;
    struct collection_probes probes;
    struct collection current = {0};
    TRY(live_require(call->session, to_end ? "gc finish" : "gc next"));
    TRY(program_call(program, "collections", collection_probes,
                     to_end ? PROBES_TO_END : PROBES_TO_START, &probes));
    TRY(program_call(program, "collections", collection, &current));
    if (to_end && !current.in_progress.bits)
        return error_create(ERROR_USAGE,
                            "no collection is in progress; `gc next` runs to the start of one");
    bool in_background = false;
    for (size_t i = 0; i < current.detail_count; i++)
        in_background |=
            equal(current.details[i].name, "background") && current.details[i].cell.bits;
    struct error *error = await_reading(call, &probes, to_end, in_background);
    live_end_brief_pause(call->session);
    return error;
}
