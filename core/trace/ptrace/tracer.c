#include "core/trace/ptrace/tracer.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "core/base/workers.h"
#include "core/target/linux/live.h"
#include "core/target/linux/procfs.h"
#include "core/trace/ptrace/stopped_thread.h"

// If coredig dies while a thread is stopped at a system call, the kernel sends the thread the
// signal of that stop. TRACESYSGOOD makes that a number which is no signal, in place of a fatal
// SIGTRAP.
#define SEIZE_OPTIONS (PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD)

// __WCLONE leaves out coredig's own children, such as a pager; tracees always count. Those of
// another of coredig's threads are left out too.
#define ANY_CHANGE ((int)(WSTOPPED | WEXITED | WNOHANG | __WCLONE | __WNOTHREAD))

// A signal that does not happen to break a sleep is noticed this much later.
#define LONGEST_WAIT_NS (100 * NS_PER_MS)
// A wait polls for this long before it sleeps: the next stop often follows at once, and waking an
// idle processor can cost more than the stop. Yielding instead loses whole time slices under load.
#define WAKEFUL_NS (100 * NS_PER_US)
#define RELEASE_PATIENCE_NS (5 * NS_PER_SECOND)

enum {
    SYSTEM_CALL_HIT = BREAKPOINT_SLOTS,
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    EVENT_SHIFT = 8,
    STEP_MICROSECONDS = 100,
    SIGNAL_MASK = 0xff
};

struct tracee {
    uint64_t id;
    bool stopped;
    bool job_stopped;
    bool is_dying; // The thread's signal has been reported as fatal.
    bool is_exiting;
    int signal; // This signal is delivered when the thread runs again.
    int hit;    // The hit of this slot has yet to be reported.
    struct thread_probes probes;
};

struct tracer {
    struct target *target;
    struct progress *progress;
    VECTOR(struct tracee) tracees; // The tracees are sorted by id.
    bool paused;
    bool saw_exec;
    bool catches;
    bool follows_system_calls;
    bool ended;
    int exit_status;
    // A wait polls for this long. It is 0 on a single processor, which the tracee needs.
    uint64_t wakeful_ns;

    struct probe_set set;
    uint64_t sole_thread; // It is 0 unless the tracer has been narrowed.
    uint64_t missed_hits;
    struct arena names;
};

struct error *tracer_create(struct target *target, struct progress *progress,
                            struct tracer **result)
{
    *result = ALLOCATED(calloc(1, sizeof(**result)));
    **result = (struct tracer){
        .target = target, .progress = progress, .exit_status = -1, .set.target = target};
    (*result)->wakeful_ns = workers_available() > 1 ? WAKEFUL_NS : 0;
    return NULL;
}

void tracer_destroy(struct tracer *tracer)
{
    if (!tracer)
        return;
    tracer_release(tracer);
    vector_each (tracee, &tracer->tracees)
        thread_probes_deinit(&tracee->probes);
    vector_deinit(&tracer->tracees);
    arena_deinit(&tracer->names);
    free(tracer);
}

static struct tracee *find_tracee(const struct tracer *tracer, uint64_t id)
{
    struct tracee *tracee = vector_floor(&tracer->tracees, id);
    return tracee && tracee->id == id ? tracee : NULL;
}

static struct error *add_tracee(struct tracer *tracer, uint64_t id)
{
    if (find_tracee(tracer, id))
        return NULL;
    bool in_order = tracer->tracees.count == 0 || vector_last(&tracer->tracees)->id < id;
    TRY(vector_push(&tracer->tracees,
                    (struct tracee){.id = id, .hit = NO_HIT, .probes.id = (pid_t)id}));
    if (!in_order)
        vector_sort_by_key(&tracer->tracees);
    return NULL;
}

static void remove_tracee(struct tracer *tracer, struct tracee *tracee)
{
    thread_probes_deinit(&tracee->probes);
    memmove(tracee, tracee + 1, (size_t)(vector_last(&tracer->tracees) - tracee) * sizeof(*tracee));
    tracer->tracees.count--;
}

static bool is_left_out(const struct tracer *tracer, const struct tracee *tracee)
{
    return tracer->sole_thread && tracee->id != tracer->sole_thread;
}

static struct error *arm_tracee(const struct tracer *tracer, struct tracee *tracee)
{
    return is_left_out(tracer, tracee) ? NULL : thread_probes_arm(&tracee->probes, &tracer->set);
}

static void disarm_tracee(const struct tracer *tracer, struct tracee *tracee)
{
    thread_probes_disarm(&tracee->probes, &tracer->set);
    tracee->hit = NO_HIT;
}

static bool owes_step(const struct tracer *tracer, const struct tracee *tracee)
{
    return thread_probes_owe_step(&tracee->probes, &tracer->set);
}

static void resume_tracee(const struct tracer *tracer, struct tracee *tracee)
{
    if (tracee->job_stopped)
        ptrace(PTRACE_LISTEN, (pid_t)tracee->id, NULL, NULL);
    else if (thread_probes_prepare_to_run(&tracee->probes, &tracer->set))
        ptrace(PTRACE_SINGLESTEP, (pid_t)tracee->id, NULL, (long)tracee->signal);
    else
        ptrace(tracer->follows_system_calls ? PTRACE_SYSCALL : PTRACE_CONT, (pid_t)tracee->id, NULL,
               (long)tracee->signal);
    tracee->stopped = tracee->is_dying = tracee->is_exiting = false;
    tracee->signal = 0;
}

static struct error *note_signal(const struct tracer *tracer, struct tracee *tracee, int number)
{
    siginfo_t details;
    tracee->signal = number;
    if ((number != PROBE_SIGNAL && number != SIGTRAP) ||
        ptrace(PTRACE_GETSIGINFO, (pid_t)tracee->id, NULL, &details) != 0 ||
        !thread_probes_sent(&tracee->probes, &tracer->set, &details))
        return NULL;
    tracee->signal = 0;
    return thread_probes_take(&tracee->probes, &tracer->set, &details, &tracee->hit);
}

// exec ends every other thread, and gives the one that called it the process's id.
static struct error *note_exec(struct tracer *tracer)
{
    vector_each (tracee, &tracer->tracees)
        thread_probes_deinit(&tracee->probes);
    tracer->tracees.count = 0;
    tracer->set.count = 0;
    tracer->saw_exec = true;
    TRY(add_tracee(tracer, tracer->target->pid));
    tracer->tracees.items->stopped = true;
    return NULL;
}

static struct error *note_stop(struct tracer *tracer, uint64_t id, int status)
{
    int event = status >> EVENT_SHIFT;
    if (event == PTRACE_EVENT_EXEC)
        return note_exec(tracer);
    unsigned long child;
    if (event == PTRACE_EVENT_CLONE && ptrace(PTRACE_GETEVENTMSG, (pid_t)id, NULL, &child) == 0)
        TRY(add_tracee(tracer, child));
    // A new thread may report before the one that made it does.
    TRY(add_tracee(tracer, id));
    struct tracee *tracee = find_tracee(tracer, id);
    tracee->stopped = true;
    tracee->job_stopped = event == PTRACE_EVENT_STOP && (status & SIGNAL_MASK) != SIGTRAP;
    if (status == SYSTEM_CALL_STOP)
        tracee->hit = SYSTEM_CALL_HIT;
    else if (event == 0)
        TRY(note_signal(tracer, tracee, status));
    return arm_tracee(tracer, tracee);
}

static void note_exit(struct tracer *tracer, const siginfo_t *change)
{
    siginfo_t reaped;
    waitid(P_PID, (id_t)change->si_pid, &reaped, WEXITED | WNOHANG | __WALL);
    struct tracee *tracee = find_tracee(tracer, (uint64_t)change->si_pid);
    if (tracee)
        remove_tracee(tracer, tracee);
    if ((uint64_t)change->si_pid != tracer->target->pid)
        return;
    tracer->ended = true;
    tracer->exit_status =
        change->si_code == CLD_EXITED ? W_EXITCODE(change->si_status, 0) : change->si_status;
}

// This takes in one change of state, of the thread *id, or of any if that is 0. Afterwards *id is
// the thread that changed, or 0 if none did.
static struct error *poll_change(struct tracer *tracer, uint64_t *id)
{
    siginfo_t change = {0};
    if (waitid(*id ? P_PID : P_ALL, (id_t)*id, &change, ANY_CHANGE | WNOWAIT) != 0 &&
        errno == ECHILD) {
        struct tracee *vanished = find_tracee(tracer, *id);
        if (vanished)
            remove_tracee(tracer, vanished);
    }
    *id = (uint64_t)change.si_pid;
    if (*id == 0)
        return NULL;
    if (change.si_code == CLD_TRAPPED || change.si_code == CLD_STOPPED)
        return note_stop(tracer, *id, change.si_status);
    note_exit(tracer, &change);
    return NULL;
}

// SIGCHLD is blocked from before a poll until the wait after it, so that none falls in between.
static sigset_t block_child_signal(void)
{
    sigset_t child;
    sigset_t before;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child, &before);
    return before;
}

static void restore_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

// The result is false if it was not a tracee that ended the wait.
static bool await_child_signal(uint64_t longest_ns)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    struct timespec timeout = {.tv_nsec = (long)min_u64(longest_ns, LONGEST_WAIT_NS)};
    return sigtimedwait(&child, NULL, &timeout) == SIGCHLD;
}

static bool was_killed_while_stopped(const struct tracee *tracee)
{
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)tracee->id, &change, ANY_CHANGE | WNOWAIT) == 0 && change.si_pid &&
           change.si_code != CLD_TRAPPED;
}

// A main thread that has exited reports nothing while the other threads live.
static bool is_exited_main_thread(const struct tracer *tracer, const struct tracee *tracee)
{
    uint64_t pid = tracer->target->pid;
    return tracee->id == pid && tracer->tracees.count > 1 && procfs_thread_is_dead(pid, pid);
}

// This polls each running thread once, and counts those that have yet to stop. After a quiet wait
// it also looks for threads that have ended unnoticed.
static struct error *poll_running(struct tracer *tracer, bool was_quiet, size_t *running)
{
    // The loop goes by index, since a change may add or remove tracees.
    for (size_t i = 0; i < tracer->tracees.count; i++) {
        const struct tracee *tracee = &tracer->tracees.items[i];
        uint64_t id = tracee->id;
        if (!tracee->stopped || (was_quiet && was_killed_while_stopped(tracee)))
            TRY(poll_change(tracer, &id));
    }
    *running = 0;
    vector_each (tracee, &tracer->tracees) {
        if (!tracee->stopped && !(was_quiet && is_exited_main_thread(tracer, tracee)))
            ++*running;
    }
    return NULL;
}

// With a deadline of 0, the wait lasts until Ctrl-C at most; with any other, Ctrl-C does not end
// it.
static struct error *await_stops(struct tracer *tracer, uint64_t deadline_ns)
{
    CLEANUP(restore_signals) sigset_t before = block_child_signal();
    size_t running;
    TRY(poll_running(tracer, false, &running));
    while (running > 0) {
        if (deadline_ns ? monotonic_ns() > deadline_ns : progress_check(tracer->progress) != NULL)
            return error_interrupted();
        TRY(poll_running(tracer, !await_child_signal(NS_PER_MS), &running));
    }
    return NULL;
}

static void interrupt_running(struct tracer *tracer)
{
    vector_each (tracee, &tracer->tracees) {
        if (!tracee->stopped)
            ptrace(PTRACE_INTERRUPT, (pid_t)tracee->id, NULL, NULL);
    }
}

// A thread that a seized one has just made is already ours, and cannot be seized again.
static struct error *seize(struct tracer *tracer, uint64_t id, bool *is_new)
{
    uint64_t pid = tracer->target->pid;
    int failure = ptrace(PTRACE_SEIZE, (pid_t)id, NULL, (long)SEIZE_OPTIONS) == 0 ? 0 : errno;
    if (ptrace(PTRACE_INTERRUPT, (pid_t)id, NULL, NULL) == 0 || !failure) {
        *is_new = true;
        return add_tracee(tracer, id);
    }
    if (failure == ESRCH || procfs_thread_is_dead(pid, id))
        return NULL;
    TRY(procfs_check_untraced(pid, id));
    return procfs_explain_refusal(pid, failure);
}

// Threads come and go during a pass, so passes repeat until one finds none that is new.
static struct error *stop_all(struct tracer *tracer)
{
    AUTO_VECTOR thread_ids ids = {0};
    bool traces_all = tracer->tracees.count > 0 && !tracer->sole_thread;
    interrupt_running(tracer);
    for (bool found_new = !traces_all; found_new;) {
        found_new = false;
        if (error_consume(procfs_list_threads(tracer->target->pid, &ids)))
            break;
        vector_each (id, &ids) {
            if (!find_tracee(tracer, *id))
                TRY(seize(tracer, *id, &found_new));
        }
        TRY(await_stops(tracer, 0));
    }
    TRY(await_stops(tracer, 0));
    tracer->ended |= tracer->tracees.count == 0;
    return tracer->ended
               ? error_create(ERROR_NOT_FOUND, "process %" PRIu64 " has ended", tracer->target->pid)
               : NULL;
}

static bool is_masked(const struct thread *thread)
{
    return thread->blocked_signals >> (PROBE_SIGNAL - 1) & 1;
}

// This looks for the signal of a probe's hit, of either kind, that the thread has yet to get.
static bool has_queued_hit(const struct tracer *tracer, const struct tracee *tracee)
{
    siginfo_t queued[32];
    struct __ptrace_peeksiginfo_args range = {.nr = ARRAY_SIZE(queued)};
    long count = ptrace(PTRACE_PEEKSIGINFO, (pid_t)tracee->id, &range, queued);
    for (long i = 0; i < count; i++) {
        if (thread_probes_sent(&tracee->probes, &tracer->set, &queued[i]))
            return true;
    }
    return false;
}

static struct error *list_threads(struct tracer *tracer)
{
    struct target *target = tracer->target;
    target->threads.count = 0;
    arena_deinit(&tracer->names);
    vector_each (tracee, &tracer->tracees) {
        struct thread thread;
        if (!tracee->stopped || !stopped_thread_read(tracer->target, tracee->id, &thread))
            continue;
        TRY(stopped_thread_add_details(target, &tracer->names, &thread));
        tracer->missed_hits += is_masked(&thread) && has_queued_hit(tracer, tracee);
        if (tracee->is_dying)
            stopped_thread_add_signal(&thread);
        TRY(target_add_thread(target, &thread));
    }
    if (target->threads.count == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "process %" PRIu64 " is ending, or is not an %s process", target->pid,
                            target->arch->name);
    return NULL;
}

struct error *tracer_pause(struct tracer *tracer)
{
    if (tracer->paused)
        return NULL;
    struct error *error = stop_all(tracer);
    if (!error)
        error = list_threads(tracer);
    if (error) {
        tracer_release(tracer);
        return error;
    }
    tracer->paused = true;
    live_target_set_steady(tracer->target, true);
    return NULL;
}

struct error *tracer_arm(struct tracer *tracer, const struct probe *probes, size_t count,
                         enum probe_mechanism mechanism)
{
    if (count > BREAKPOINT_SLOTS)
        return error_create(ERROR_USAGE, "the processor has %d breakpoint slots", BREAKPOINT_SLOTS);
    // Arming again would forget the hits that are waiting to be reported.
    size_t size = count * sizeof(*probes);
    if (count == tracer->set.count &&
        (count == 0 ||
         (mechanism == tracer->set.mechanism && memcmp(probes, tracer->set.probes, size) == 0)))
        return NULL;
    vector_each (tracee, &tracer->tracees)
        disarm_tracee(tracer, tracee);
    tracer->set.count = count;
    if (count == 0)
        return NULL;
    memcpy(tracer->set.probes, probes, size);
    tracer->set.mechanism = mechanism;
    vector_each (tracee, &tracer->tracees) {
        if (tracee->stopped)
            TRY(arm_tracee(tracer, tracee));
    }
    return NULL;
}

void tracer_narrow(struct tracer *tracer, uint64_t thread)
{
    tracer->sole_thread = thread;
}

void tracer_follow_system_calls(struct tracer *tracer, bool follows)
{
    tracer->follows_system_calls = follows;
}

void tracer_resume(struct tracer *tracer)
{
    tracer->paused = false;
    live_target_set_steady(tracer->target, false);
    size_t kept = 0;
    vector_each (tracee, &tracer->tracees) {
        if (tracee->stopped && is_left_out(tracer, tracee) && !owes_step(tracer, tracee) &&
            ptrace(PTRACE_DETACH, (pid_t)tracee->id, NULL, (long)tracee->signal) == 0)
            continue;
        if (tracee->stopped && tracee->hit == NO_HIT)
            resume_tracee(tracer, tracee);
        tracer->tracees.items[kept++] = *tracee;
    }
    tracer->tracees.count = kept;
}

// A thread that blocked the signal gets it late, and elsewhere; that is no hit.
static bool report_hit(struct tracer *tracer, struct tracee *tracee, struct trace_event *event)
{
    if (tracee->hit == NO_HIT || (size_t)tracee->hit >= tracer->set.count)
        return false;
    event->slot = (size_t)tracee->hit;
    tracee->hit = thread_probes_next_hit(&tracee->probes, &tracer->set);
    const struct probe *probe = &tracer->set.probes[event->slot];
    if (!stopped_thread_read(tracer->target, tracee->id, &event->thread))
        return false;
    if (probe->kind == PROBE_EXECUTE &&
        event->thread.registers.values[tracer->target->arch->pc] != probe->address) {
        tracer->missed_hits++;
        return false;
    }
    if (probe->kind == PROBE_EXECUTE)
        stopped_thread_add_vectors(tracer->target->arch, &event->thread);
    event->kind = TRACE_HIT;
    live_target_set_steady(tracer->target, true);
    return true;
}

static bool report_system_call(struct tracer *tracer, struct tracee *tracee,
                               struct trace_event *event)
{
    if (tracee->hit != SYSTEM_CALL_HIT || !tracer->follows_system_calls)
        return false;
    tracee->hit = NO_HIT;
    event->thread.id = tracee->id;
    event->kind = stopped_thread_is_ending_process(tracer->target, tracee->id) ? TRACE_EXITING
                                                                               : TRACE_SYSTEM_CALL;
    return true;
}

static bool report_fatal(struct tracer *tracer, struct tracee *tracee, struct trace_event *event)
{
    if (!tracer->catches ||
        !procfs_signal_dumps_core(tracer->target->pid, tracee->id, tracee->signal) ||
        !stopped_thread_read(tracer->target, tracee->id, &event->thread))
        return false;
    tracee->is_dying = true;
    event->kind = TRACE_FATAL;
    return true;
}

// This reports what a stopped thread has stopped for, or else lets it go on.
static bool dispatch(struct tracer *tracer, struct tracee *tracee, struct trace_event *event)
{
    if (!tracee || !tracee->stopped)
        return false;
    if (report_hit(tracer, tracee, event) || report_system_call(tracer, tracee, event) ||
        report_fatal(tracer, tracee, event))
        return true;
    tracee->hit = NO_HIT;
    resume_tracee(tracer, tracee);
    return false;
}

struct error *tracer_wait(struct tracer *tracer, uint64_t deadline_ns, struct trace_event *event)
{
    *event = (struct trace_event){.kind = TRACE_NOTHING, .time_ns = monotonic_ns()};
    tracer->saw_exec = false;
    vector_each (tracee, &tracer->tracees) {
        if (dispatch(tracer, tracee, event))
            return NULL;
    }
    CLEANUP(restore_signals) sigset_t before = block_child_signal();
    uint64_t awake_until_ns = event->time_ns + tracer->wakeful_ns;
    // Threads that come and go, or a stream of signals, could keep the loop from ever sleeping.
    deadline_ns = min_u64(deadline_ns, event->time_ns + LONGEST_WAIT_NS);
    for (;;) {
        uint64_t id = 0;
        TRY(poll_change(tracer, &id));
        event->time_ns = monotonic_ns();
        tracer->ended |= tracer->tracees.count == 0;
        if (tracer->ended || tracer->saw_exec) {
            event->kind = tracer->ended ? TRACE_EXIT : TRACE_EXEC;
            return tracer->ended ? NULL : tracer_pause(tracer);
        }
        if (id && dispatch(tracer, find_tracee(tracer, id), event))
            return NULL;
        if (event->time_ns >= deadline_ns)
            return NULL;
        if (id || event->time_ns < awake_until_ns)
            continue;
        if (!await_child_signal(deadline_ns - event->time_ns))
            return NULL;
    }
}

struct error *tracer_wait_or_catch(struct tracer *tracer, uint64_t deadline_ns,
                                   struct trace_event *event)
{
    tracer->catches = true;
    struct error *error = tracer_wait(tracer, deadline_ns, event);
    tracer->catches = false;
    return error;
}

// A trap that is still queued would kill a thread that has no tracer, so the thread runs into it.
// No stop follows a step that is owed, so that thread gets ever longer to make it.
static void remove_probes(struct tracer *tracer, uint64_t deadline_ns)
{
    useconds_t step_time = STEP_MICROSECONDS;
    for (bool draining = true; draining && monotonic_ns() < deadline_ns;) {
        error_destroy(await_stops(tracer, deadline_ns));
        tracer->set.count = 0;
        draining = false;
        bool stepping = false;
        vector_each (tracee, &tracer->tracees) {
            disarm_tracee(tracer, tracee);
            bool steps = tracee->stopped && owes_step(tracer, tracee);
            if (steps || (tracer->set.mechanism == PROBES_UNSAFE && tracee->stopped &&
                          has_queued_hit(tracer, tracee))) {
                tracee->job_stopped = false;
                resume_tracee(tracer, tracee);
                draining = true;
                stepping |= steps;
            }
        }
        if (stepping) {
            usleep(step_time);
            step_time *= 2;
            interrupt_running(tracer);
        }
    }
    // One thread that will not stop may have used up the time, while others were let run.
    if (monotonic_ns() >= deadline_ns)
        error_destroy(await_stops(tracer, monotonic_ns() + LONGEST_WAIT_NS));
}

// Only a stopped thread can be detached. One that will not stop stays listed for the next release.
void tracer_release(struct tracer *tracer)
{
    interrupt_running(tracer);
    remove_probes(tracer, monotonic_ns() + RELEASE_PATIENCE_NS);
    size_t kept = 0;
    uint64_t pid = tracer->target->pid;
    vector_each (tracee, &tracer->tracees) {
        // A main thread that has exited before the others will never stop.
        if (!tracee->stopped && tracee->id == pid && procfs_living_id(pid) != pid)
            continue;
        if (!tracee->stopped ||
            ptrace(PTRACE_DETACH, (pid_t)tracee->id, NULL, (long)tracee->signal) != 0) {
            tracee->stopped = false;
            tracer->tracees.items[kept++] = *tracee;
        }
    }
    tracer->tracees.count = kept;
    // What is left was killed while it was stopped, and its parent waits until it is reaped here.
    error_destroy(await_stops(tracer, monotonic_ns() + LONGEST_WAIT_NS));
    tracer->paused = false;
    live_target_set_steady(tracer->target, false);
}

bool tracer_is_paused(const struct tracer *tracer)
{
    return tracer->paused;
}

bool tracer_is_tracing(const struct tracer *tracer)
{
    return tracer->tracees.count > 0;
}

void tracer_note_exiting(struct tracer *tracer, uint64_t thread)
{
    struct tracee *tracee = find_tracee(tracer, thread);
    if (tracee)
        tracee->is_exiting = true;
}

bool tracer_is_stuck(const struct tracer *tracer)
{
    vector_each (tracee, &tracer->tracees) {
        if (tracee->job_stopped || tracee->is_dying || tracee->is_exiting)
            return true;
    }
    return false;
}

size_t tracer_count_masked_threads(const struct tracer *tracer)
{
    size_t count = 0;
    vector_each (thread, &tracer->target->threads)
        count += is_masked(thread);
    return count;
}

uint64_t tracer_count_missed_hits(const struct tracer *tracer)
{
    return tracer->missed_hits;
}

bool tracer_has_ended(struct tracer *tracer, int *status)
{
    uint64_t pid = tracer->target->pid;
    size_t running;
    if (tracer->paused)
        error_destroy(poll_running(tracer, true, &running));
    // A child or a tracee will report its status, which a look at /proc in between would forestall.
    siginfo_t change = {0};
    bool will_report = tracer->exit_status < 0 &&
                       waitid(P_PID, (id_t)pid, &change, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
    if (change.si_pid && change.si_code != CLD_TRAPPED)
        note_exit(tracer, &change);
    if (!will_report && !tracer->ended && procfs_thread_is_dead(pid, pid)) {
        AUTO_VECTOR thread_ids ids = {0};
        tracer->ended = error_consume(procfs_list_threads(pid, &ids)) || ids.count <= 1;
    }
    *status = tracer->exit_status;
    return tracer->ended;
}
