#include "core/profile/survivors/follower.h"

#include <semaphore.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "core/base/workers.h"
#include "core/lifecycle/lifecycle.h"
#include "core/profile/perf/perf_records.h"
#include "core/target/linux/procfs.h"
#include "core/trace/rest.h"

#define LOOK_NS (20 * NS_PER_MS)
#define RETRY_NS (300 * NS_PER_US)
#define REST_PATIENCE_NS (60 * NS_PER_SECOND)

enum {
    CAUSE_SIZE = 200
};

// Without a survey, the job is the start.
struct job {
    struct survey *survey;
    struct followed_objects *copy;
    struct error *error;
};

struct follower {
    struct recorder *recorder;
    struct followed_objects *objects;
    struct program *program;
    struct survivor_probes probes;
    struct tracing_leave *leave;
    struct tracing_leave own_leave;
    _Atomic(uint64_t) armed_ns; // A sample from before this time may have missed a collection.

    bool has_ended;
    struct cell collections; // The runtime had counted so many when the process was last let go.
    uint64_t missed_hits;
    char cause[CAUSE_SIZE];
    char surveyed_cause[CAUSE_SIZE];

    pthread_t thread;
    bool has_thread;
    _Atomic(struct job *) job;
    sem_t finished;
    atomic_bool must_stop;
};

// The result is unknown during a collection.
static struct cell count_collections(struct program *program)
{
    struct meter meter = {0};
    error_destroy(program_call(program, "collections", live.meter, &meter));
    return cell_if(!process_is_collecting(program), meter.collections);
}

struct error *follower_create(struct recorder *recorder, struct followed_objects *objects,
                              struct follower **result)
{
    struct follower *follower = *result = ALLOCATED(calloc(1, sizeof(*follower)));
    struct program_options options = recorder->program->options;
    *follower = (struct follower){.recorder = recorder, .objects = objects, .armed_ns = UINT64_MAX};
    follower->leave = recorder->request.leave ? recorder->request.leave : &follower->own_leave;
    sem_init(&follower->finished, false, 0);
    TRY(process_open(recorder->program->target->pid, &options, &follower->program));
    // The meter loads what it needs now, and not while the process is paused.
    count_collections(follower->program);
    return program_call(follower->program, "surviving allocations", live.survivor_probes,
                        &follower->probes);
}

void follower_destroy(struct follower *follower)
{
    if (!follower)
        return;
    follower->must_stop = true;
    if (follower->has_thread)
        pthread_join(follower->thread, NULL);
    if (follower->recorder->events.rings)
        perf_rings_tap(follower->recorder->events.rings, NULL, NULL);
    program_destroy(follower->program);
    sem_destroy(&follower->finished);
    free(follower->probes.state);
    free(follower);
}

uint64_t follower_reserved_thread(const struct follower *follower)
{
    return follower->probes.thread;
}

const char *follower_cause(const struct follower *follower)
{
    return follower->surveyed_cause;
}

static struct error *add_object(void *context, struct bytes bytes)
{
    const struct follower *follower = context;
    const struct target *target = follower->program->target;
    struct perf_record record;
    if (!perf_record_parse(&follower->recorder->events, target->arch, bytes, &record) ||
        record.kind != RECORD_SAMPLE || record.pid != target->pid ||
        record.time_ns < follower->armed_ns)
        return NULL;
    return followed_add(follower->objects, record.time_ns,
                        record.thread.registers.values[follower->probes.object_register]);
}

static void give_up_objects(struct follower *follower, const char *cause)
{
    error_destroy(perf_rings_feed_tap(follower->recorder->events.rings));
    followed_void_all(follower->objects);
    snprintf(follower->cause, sizeof(follower->cause), "%s", cause);
}

static void let_go(struct follower *follower)
{
    if (tracer_is_tracing(follower->program->tracer))
        follower->collections = count_collections(follower->program);
    tracer_release(follower->program->tracer);
    follower->leave->is_in_use = false;
}

// A process that has run untraced may have collected. The probes are always safe ones, since
// sampling needs perf's breakpoints anyway.
static struct error *arm(struct follower *follower)
{
    struct program *program = follower->program;
    const struct collection_probes *stops = &follower->probes.stops;
    struct error *error = tracer_pause(program->tracer);
    if (!error) {
        struct cell now = count_collections(program);
        if (now.kind == CELL_UNKNOWN || follower->collections.kind == CELL_UNKNOWN ||
            now.bits != follower->collections.bits)
            give_up_objects(follower, "the process collected while coredig was suspended");
        follower->armed_ns = min_u64(follower->armed_ns, monotonic_ns());
        tracer_narrow(program->tracer,
                      target_shown_thread_id(program->target, follower->probes.thread));
        error = process_run_with_probes(program, stops->probes, stops->count, PROBES_SAFE);
    }
    return error;
}

static void check_hits_seen(struct follower *follower)
{
    uint64_t missed = tracer_count_missed_hits(follower->program->tracer);
    if (missed > follower->missed_hits)
        give_up_objects(follower, "a thread that blocks SIGURG has collected, and could not be "
                                  "stopped");
    follower->missed_hits = missed;
}

// All samples from before a stop are in the rings by now, since the program stands still.
static void follow_stop(struct follower *follower, size_t slot)
{
    struct error *error = perf_rings_feed_tap(follower->recorder->events.rings);
    if (!error)
        error = followed_move(follower->objects, follower->program, follower->probes.state, slot);
    tracer_resume(follower->program->tracer);
    if (error)
        give_up_objects(follower, error->message);
    error_destroy(error);
}

static void follow_for(struct follower *follower, uint64_t span_ns)
{
    struct trace_event event;
    AUTO_ERROR struct error *error =
        tracer_wait(follower->program->tracer, monotonic_ns() + span_ns, &event);
    if (error || (event.kind != TRACE_HIT && event.kind != TRACE_NOTHING)) {
        follower->has_ended = true;
        snprintf(follower->cause, sizeof(follower->cause), "%s",
                 error ? error->message : "the process has ended");
        tracer_release(follower->program->tracer);
    } else if (event.kind == TRACE_HIT) {
        check_hits_seen(follower);
        follow_stop(follower, event.slot);
    }
}

// The probes stay armed meanwhile, so no collection is missed.
static struct error *pause_at_rest(struct follower *follower)
{
    struct program *program = follower->program;
    uint64_t deadline_ns = monotonic_ns() + REST_PATIENCE_NS;
    for (struct rest_tries tries = {0}; !follower->has_ended; follow_for(follower, RETRY_NS)) {
        TRY(progress_check(program->options.progress));
        if (follower->leave->is_withdrawn)
            return error_interrupted();
        if (process_is_collecting(program) && monotonic_ns() < deadline_ns)
            continue;
        TRY(process_pause(program));
        TRY(process_check_rest(program, &tries));
        if (program->is_at_rest || monotonic_ns() > deadline_ns || tracer_is_stuck(program->tracer))
            return NULL;
        tracer_resume(program->tracer);
    }
    return error_create(ERROR_NOT_FOUND, "%s", follower->cause);
}

static struct error *read_survey(struct follower *follower, const struct job *job)
{
    TRY(pause_at_rest(follower));
    check_hits_seen(follower);
    TRY(perf_rings_feed_tap(follower->recorder->events.rings));
    TRY(followed_bind_copy(follower->objects, job->copy));
    memcpy(follower->surveyed_cause, follower->cause, sizeof(follower->cause));
    return survey_read(job->survey, follower->program);
}

static struct error *take_survey(struct follower *follower, const struct job *job)
{
    struct program *program = follower->program;
    struct error *error = read_survey(follower, job);
    tracer_resume(program->tracer);
    job->survey->pause_ns = monotonic_ns() - program->paused_at_ns;
    program_invalidate(program);
    return error;
}

static void *run(void *context)
{
    struct follower *follower = context;
    struct tracer *tracer = follower->program->tracer;
    prctl(PR_SET_NAME, FOLLOWER_THREAD_NAME);
    while (!follower->must_stop) {
        // The leave is claimed before it is looked at, so that no withdrawal falls in between.
        follower->leave->is_in_use = true;
        if (follower->leave->is_withdrawn) {
            let_go(follower);
            sleep_ns(LOOK_NS);
            continue;
        }
        AUTO_ERROR struct error *error =
            follower->has_ended || tracer_is_tracing(tracer) ? NULL : arm(follower);
        if (error)
            snprintf(follower->cause, sizeof(follower->cause), "%s", error->message);
        follower->has_ended |= error != NULL;
        struct job *job = atomic_exchange(&follower->job, NULL);
        if (job) {
            job->error = job->survey ? take_survey(follower, job) : TAKE(error);
            sem_post(&follower->finished);
        } else if (follower->has_ended) {
            sleep_ns(LOOK_NS);
        } else {
            follow_for(follower, LOOK_NS);
        }
    }
    tracer_release(tracer);
    follower->leave->is_in_use = false;
    return NULL;
}

static struct error *await_job(struct follower *follower, struct job *job)
{
    while (sem_wait(&follower->finished) != 0)
        continue;
    return job->error;
}

struct error *follower_start(struct follower *follower)
{
    struct job job = {0};
    perf_rings_tap(follower->recorder->events.rings, add_object, follower);
    follower->job = &job;
    TRY(thread_start_without_signals(&follower->thread, run, follower));
    follower->has_thread = true;
    return await_job(follower, &job);
}

struct error *follower_survey(struct follower *follower, struct survey *survey,
                              struct followed_objects *copy)
{
    struct job job = {survey, copy, NULL};
    follower->job = &job;
    return await_job(follower, &job);
}
