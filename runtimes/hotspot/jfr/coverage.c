#include "runtimes/hotspot/jfr/coverage.h"

#include "runtimes/hotspot/jfr/observations.h"

// The settings are as jcmd and -XX:StartFlightRecording take them from JDK 17 on.
static const struct {
    const char *setting;
    const char *profiler_option;
} remedies[OBSERVATION_KINDS] = {
    [OBSERVED_RUNNING] = {"jdk.ExecutionSample#enabled=true", "async-profiler's -e cpu"},
    [OBSERVED_WALL] = {"async-profiler's --wall", "async-profiler's --wall"},
    [OBSERVED_ALLOCATION] = {"jdk.ObjectAllocationSample#enabled=true, or before JDK 16 with "
                             "settings=profile",
                             "async-profiler's --alloc"},
    [OBSERVED_SURVIVOR] = {"jdk.OldObjectSample#enabled=true, as settings=profile has it",
                           "async-profiler's --alloc and --live"},
    [OBSERVED_LOCK_WAIT] = {"jdk.JavaMonitorEnter#enabled=true and jdk.ThreadPark#enabled=true",
                            "async-profiler's --lock"},
    [OBSERVED_OTHER_WAIT] = {"jdk.ThreadPark#enabled=true, jdk.ThreadSleep#enabled=true and "
                             "jdk.JavaMonitorWait#enabled=true",
                             NULL},
    [OBSERVED_IO] = {"jdk.SocketRead#enabled=true, and the same for jdk.SocketWrite, jdk.FileRead "
                     "and jdk.FileWrite",
                     NULL},
    [OBSERVED_COLLECTION] = {"jdk.GarbageCollection#enabled=true", NULL},
    [OBSERVED_PAUSE] = {"jdk.GCPhasePause#enabled=true and jdk.ExecuteVMOperation#enabled=true",
                        NULL},
    [OBSERVED_EXCEPTION] = {"jdk.JavaExceptionThrow#enabled=true", NULL},
    [OBSERVED_CLASS_LOAD] = {"jdk.ClassLoad#enabled=true", NULL},
    [OBSERVED_CODE_CACHE_FULL] = {"jdk.CodeCacheFull#enabled=true", NULL},
    [OBSERVED_COUNTER] = {"jdk.CPULoad#enabled=true and jdk.GCHeapSummary#enabled=true", NULL},
};

static uint64_t recorded_roles(const struct jfr_survey *survey)
{
    uint64_t roles = survey->roles;
    for (enum jfr_role role = ROLE_OTHER + 1; role < ROLE_COUNT; role++)
        roles |= survey->settings[role].is_enabled ? ROLE_BIT(role) : 0;
    return roles;
}

static const char *running_caveat(const struct jfr_survey *survey)
{
    if (survey->profiler.has_cpu)
        return NULL;
    if (survey->roles & ROLES(CPU_TIME_SAMPLE))
        return "JFR samples the processor time of Java's threads, and not of the JVM's own.";
    return "JFR samples only threads that run Java code, or wait for a processor to do so, and at "
           "most five at a time.";
}

static const char *survivor_caveat(const struct jfr_survey *survey)
{
    if (survey->profiler.has_live)
        return "async-profiler follows at most 1,024 of its samples.";
    if (survey->settings[ROLE_OLD_OBJECT].lacks_stacks)
        return "The old objects were sampled without stacks; record with settings=profile, or "
               "jdk.OldObjectSample#stackTrace=true.";
    return "JFR keeps at most 256 old objects, and not what each stands for, so the heap's growth "
           "is shared evenly among them.";
}

static const char *find_caveat(const struct jfr_survey *survey, enum observation_kind kind,
                               uint64_t roles, bool is_throttled)
{
    switch (kind) {
    case OBSERVED_RUNNING:
        return running_caveat(survey);
    case OBSERVED_ALLOCATION:
        return survey->roles & ROLES(ALLOCATION_SAMPLE)
                   ? "Each of JFR's samples stands for all that its thread has allocated since the "
                     "one before, so a burst may be put down to what ran after it."
                   : NULL;
    case OBSERVED_SURVIVOR:
        return survivor_caveat(survey);
    case OBSERVED_LOCK_WAIT:
        return "JFR records a wait when it ends, so one that never ended is missing.";
    case OBSERVED_PAUSE:
        return roles & ROLES(OPERATION) && !survey->settings[ROLE_OPERATION].threshold_ns
                   ? NULL
                   : "Pauses that are no collection's are recorded only above the threshold of "
                     "jdk.ExecuteVMOperation.";
    default:
        return is_throttled
                   ? "JFR's throttle lets only so many of these events through in a second."
                   : NULL;
    }
}

static bool is_from_profiler(const struct jfr_recording *recording)
{
    vector_each (schema, &recording->chunks.schemas) {
        if (!(*schema)->is_profilers)
            return false;
    }
    return true;
}

// These are the roles whose events show that a kind was recorded.
static uint64_t telling_roles(const struct jfr_recording *recording, enum observation_kind kind)
{
    const struct jfr_profiler *profiler = &recording->survey->profiler;
    bool is_profilers = is_from_profiler(recording);
    switch (kind) {
    case OBSERVED_RUNNING:
        return is_profilers && !profiler->has_cpu
                   ? 0
                   : ROLES(EXECUTION_SAMPLE) | ROLES(CPU_TIME_SAMPLE);
    case OBSERVED_WALL:
        return ROLES(WALL_SAMPLE) | (profiler->has_wall ? ROLES(SETTING) : 0);
    case OBSERVED_SURVIVOR:
        return ROLES(OLD_OBJECT) | ROLES(LIVE_OBJECT) | (profiler->has_live ? ROLES(SETTING) : 0);
    case OBSERVED_OTHER_WAIT:
        return is_profilers ? 0 : ROLES(PARK) | ROLES(SLEEP) | ROLES(MONITOR_WAIT);
    case OBSERVED_COLLECTION:
        return ROLES(COLLECTION);
    case OBSERVED_EXCEPTION:
        return ROLES(EXCEPTION);
    default:
        return jfr_observed_roles(kind);
    }
}

struct error *jfr_coverage(void *instance, enum observation_kind kind,
                           struct observation_coverage *coverage)
{
    struct jfr_recording *recording = instance;
    TRY(jfr_survey_require(recording));
    const struct jfr_survey *survey = recording->survey;
    uint64_t roles = recorded_roles(survey) & telling_roles(recording, kind);
    bool is_throttled = false;
    *coverage =
        (struct observation_coverage){.is_recorded = roles != 0, .setting = remedies[kind].setting};
    if (is_from_profiler(recording))
        coverage->setting = remedies[kind].profiler_option ?: "async-profiler's --jfrsync default";
    for (enum jfr_role role = ROLE_OTHER + 1; role < ROLE_COUNT; role++) {
        if (!(roles & ROLE_BIT(role)))
            continue;
        coverage->threshold_ns =
            max_u64(coverage->threshold_ns, survey->settings[role].threshold_ns);
        is_throttled |= survey->settings[role].is_throttled;
    }
    if (kind == OBSERVED_PAUSE && roles & ROLES(COLLECTOR_PAUSE))
        coverage->threshold_ns = survey->settings[ROLE_COLLECTOR_PAUSE].threshold_ns;
    if (coverage->is_recorded)
        coverage->caveat = find_caveat(survey, kind, roles, is_throttled);
    return NULL;
}
