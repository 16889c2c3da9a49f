#include "repl/commands/profiles/sampling_start.h"

#include "core/profile/sources/sources.h"
#include "core/profile/survivors/survivor_sources.h"
#include "repl/commands/live/open_ended.h"
#include "repl/language/arguments.h"
#include "repl/pages/profile_output.h"

enum {
    DEFAULT_FREQUENCY = 99,
    HIGHEST_FREQUENCY = 10000,
};

static const struct sample_source *find_source(const char *what)
{
    static const struct {
        const char *name;
        const struct sample_source *source;
    } sources[] = {{"cpu", &cpu_source},
                   {"wall", &wall_source},
                   {"lock", &lock_source},
                   {"alloc", &allocation_source}};
    array_each (known, sources) {
        if (string_equal_ignoring_case(known->name, what))
            return known->source;
    }
    return NULL;
}

struct error *sampling_request_read(struct call *call, const char *what,
                                    struct sampling_request *request)
{
    *request = (struct sampling_request){.source = find_source(what ? what : "cpu"),
                                         .frequency = DEFAULT_FREQUENCY,
                                         .event = call_option(call, "event"),
                                         .thread_glob = call_option(call, "thread"),
                                         .by_thread = call_option(call, "threads"),
                                         .keeps_base = call_option(call, "unfolded")};
    if (!request->source)
        return call_misused(call, "what to sample is cpu, wall, lock or alloc, not `%s`", what);
    TRY(live_require(call->session, call->command->name));
    // CPU time can be sampled from a program's exec on, but the rest needs its runtime.
    if (request->source != &cpu_source)
        TRY(live_finish_start(call->session));
    TRY(call_option_seconds(call, "keep", &request->keep_ns));
    TRY(call_option_number(call, "frequency", &request->frequency));
    if (request->frequency == 0 || request->frequency > HIGHEST_FREQUENCY)
        return call_misused(call, "--frequency takes 1 to %d", HIGHEST_FREQUENCY);
    if (request->source == &allocation_source && call_option(call, "frequency"))
        return call_misused(call, "alloc sets its own pace, and takes no --frequency");
    if (request->event && request->source != &cpu_source)
        return call_misused(call, "--event goes only with cpu");
    if (request->event && string_equal_ignoring_case(request->event, "cpu-clock"))
        request->event = NULL;
    if (request->event)
        request->source = &counter_source;
    if (!call_option(call, "live"))
        return NULL;
    if (request->source != &allocation_source)
        return call_misused(call, "--live goes only with alloc");
    request->leave = &call->session->control.leave;
    return survivor_source_choose(call->program, &request->source);
}

static struct error *open_and_start(struct session *session, struct sampler *sampler)
{
    TRY(process_pause(session->program));
    struct error *error = sampler_open(sampler, session->program->target);
    live_let_go(session);
    return error ? error : sampler_start(sampler);
}

struct error *sampling_start(struct session *session, const struct sampling_request *request,
                             struct sampler **sampler)
{
    // What is slow is loaded before the process waits.
    live_end_brief_pause(session);
    TRY(sampler_create(session->program, request, sampler));
    struct error *error = open_and_start(session, *sampler);
    if (error)
        sampler_destroy(TAKE(*sampler));
    return error;
}

struct error *sampling_deliver(struct call *call, const struct sampling *sampling)
{
    const char *path = call_option(call, "output");
    const struct module *executable = call->session->program->modules->executable;
    AUTO_TEXT struct text title = {0};
    text_format(&title, "%s of %s", sampling->summary.title,
                executable ? executable->name : "a process");
    partial_merge(&call->partial, &sampling->summary.partial);
    return path ? profile_write(sampling, call, text_string(&title), path) : NULL;
}
