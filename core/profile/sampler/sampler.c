#include "core/profile/sampler/sampler.h"

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "core/base/workers.h"

#define REFRESH_NS NS_PER_SECOND
#define LOOK_NS (20 * NS_PER_MS)

// A job is what another thread has asked of the sampler's. Without a sampling, it is the start.
struct job {
    struct sampling *sampling;
    bool wants_stacks;
    struct error *error;
};

struct sampler {
    struct progress progress;
    struct recorder recorder;
    const struct sample_source *source;
    void *state;
    struct error *failure;
    uint64_t stepped_ns;

    pthread_t thread;
    bool has_thread;
    _Atomic(struct job *) job;
    sem_t finished;
    atomic_bool has_ended;
    atomic_bool must_stop;
};

static struct error *prepare(struct sampler *sampler, const struct program *program,
                             const struct sampling_request *request)
{
    struct program_options options = program->options;
    options.progress = &sampler->progress;
    // A process's own root is found anew, since the program's copy of its name may not last.
    if (options.paths.sysroot == program->target->root)
        options.paths.sysroot = NULL;
    TRY(recorder_init(&sampler->recorder, program->target->pid, &options, request));
    sampler->state = ALLOCATED(calloc(1, request->source->state_size));
    return request->source->prepare ? request->source->prepare(sampler->state, &sampler->recorder)
                                    : NULL;
}

// A source that traces waits for SIGCHLD on its own thread. The one that runs commands could take
// that signal first, and have a call of its own fail with EINTR.
static void mask_child_signal(int how)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(how, &child, NULL);
}

struct error *sampler_create(const struct program *program, const struct sampling_request *request,
                             struct sampler **result)
{
    struct sampler *sampler = ALLOCATED(calloc(1, sizeof(*sampler)));
    sem_init(&sampler->finished, false, 0);
    sampler->source = request->source;
    if (sampler->source->traces)
        mask_child_signal(SIG_BLOCK);
    struct error *error = prepare(sampler, program, request);
    if (error)
        sampler_destroy(sampler);
    else
        *result = sampler;
    return error;
}

static void close_source(struct sampler *sampler)
{
    if (sampler->state && sampler->source->close)
        sampler->source->close(sampler->state, &sampler->recorder);
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    sampler->must_stop = sampler->progress.cancelled = true;
    if (sampler->has_thread)
        pthread_join(sampler->thread, NULL);
    else
        close_source(sampler);
    if (sampler->source->traces)
        mask_child_signal(SIG_UNBLOCK);
    recorder_deinit(&sampler->recorder);
    error_destroy(sampler->failure);
    sem_destroy(&sampler->finished);
    free(sampler->state);
    free(sampler);
}

struct error *sampler_open(struct sampler *sampler, const struct target *paused)
{
    const struct sample_source *source = sampler->source;
    TRY(sampled_threads_init(&sampler->recorder.threads, paused, source->thread_state_size));
    return source->open ? source->open(sampler->state, &sampler->recorder, paused) : NULL;
}

static struct error *start_source(struct sampler *sampler)
{
    sampler->stepped_ns = monotonic_ns();
    TRY(history_advance(&sampler->recorder.history, sampler->stepped_ns));
    return sampler->source->start ? sampler->source->start(sampler->state, &sampler->recorder)
                                  : NULL;
}

static struct error *check_threads_matched(struct recorder *recorder, struct sampling *sampling)
{
    vector_each (thread, &recorder->threads.all) {
        if (!recorder->has_wanted_thread && !(*thread)->has_ended)
            TRY(recorder_label(recorder, *thread));
    }
    if (!recorder->has_wanted_thread)
        partial_add(&sampling->summary.partial, 0, 0,
                    "no thread is called %s; `threads` lists them, and * matches any text",
                    recorder->request.thread_glob);
    return NULL;
}

static struct error *read_source(struct sampler *sampler, const struct job *job)
{
    const struct sample_source *source = sampler->source;
    struct recorder *recorder = &sampler->recorder;
    struct sampling_summary *summary = &job->sampling->summary;
    if (source->flush && !sampler->failure)
        TRY(source->flush(sampler->state, recorder));
    uint64_t now_ns = sampler->has_ended ? sampler->stepped_ns : monotonic_ns();
    TRY(history_read(&recorder->history, &recorder->namer.names, now_ns, job->sampling));
    snprintf(summary->title, sizeof(summary->title), "%s", source->title);
    snprintf(summary->if_empty, sizeof(summary->if_empty), "%s",
             source->if_empty ? source->if_empty : "");
    summary->has_ended = recorder->has_ended;
    if (sampler->failure)
        partial_add(&summary->partial, 0, 0, "sampling has stopped: %s", sampler->failure->message);
    if (recorder->request.thread_glob)
        TRY(check_threads_matched(recorder, job->sampling));
    if (recorder->namer.approximation && job->sampling->hot_spots.count > 0)
        sampling_remark(job->sampling, "%s", recorder->namer.approximation);
    return source->conclude(sampler->state, recorder, job->wants_stacks, job->sampling);
}

static struct error *step(struct sampler *sampler)
{
    struct recorder *recorder = &sampler->recorder;
    TRY(recorder_refresh(recorder, REFRESH_NS));
    TRY(history_advance(&recorder->history, monotonic_ns()));
    TRY(sampler->source->step(sampler->state, recorder));
    if (!recorder->has_ended)
        sampler->stepped_ns = monotonic_ns();
    return NULL;
}

static void *run_source(void *context)
{
    struct sampler *sampler = context;
    prctl(PR_SET_TIMERSLACK, 1);
    while (!sampler->must_stop) {
        struct job *job = atomic_exchange(&sampler->job, NULL);
        if (job) {
            job->error = job->sampling ? read_source(sampler, job) : start_source(sampler);
            sampler->must_stop |= job->error && !job->sampling;
            sampler->progress.cancelled = false;
            sem_post(&sampler->finished);
        } else if (sampler->has_ended) {
            sleep_ns(LOOK_NS);
        } else {
            // Only a job is ever given up, and the next step goes on from here.
            sampler->failure = error_ignore(step(sampler), ERROR_INTERRUPTED);
            sampler->has_ended = sampler->failure || sampler->recorder.has_ended;
            if (sampler->has_ended)
                perf_events_enable(&sampler->recorder.events, false);
        }
    }
    close_source(sampler);
    return NULL;
}

static struct error *await_job(struct sampler *sampler, struct job *job, struct progress *progress)
{
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until = timespec_from_ns(timespec_to_ns(until) + LOOK_NS);
        if (sem_timedwait(&sampler->finished, &until) == 0)
            break;
        if (progress && progress->cancelled)
            sampler->progress.cancelled = true;
    }
    sampler->progress.cancelled = false;
    return job->error;
}

struct error *sampler_start(struct sampler *sampler)
{
    struct job job = {0};
    sampler->job = &job;
    TRY(thread_start_without_signals(&sampler->thread, run_source, sampler));
    sampler->has_thread = true;
    return await_job(sampler, &job, NULL);
}

struct error *sampler_read(struct sampler *sampler, bool wants_stacks, struct progress *progress,
                           struct sampling *sampling)
{
    struct job job = {.sampling = sampling, .wants_stacks = wants_stacks};
    sampler->job = &job;
    return await_job(sampler, &job, progress);
}

bool sampler_has_ended(const struct sampler *sampler)
{
    return sampler->has_ended;
}
