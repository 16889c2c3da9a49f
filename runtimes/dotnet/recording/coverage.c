// This file says which observations a recording has. A stream describes only the events that have
// happened, so unless `record` noted what it asked for, a kind without events counts as unrecorded.

#include "runtimes/dotnet/recording/observer.h"

#define BY_DEFAULT "`record start`, or dotnet-trace's "
#define BY_PROFILE "`record start --settings profile`, or dotnet-trace's "
#define SAMPLER_SETTING BY_PROFILE "`--providers " SAMPLER_PROVIDER "`"
#define SAFEPOINT_BIAS                                                                             \
    "EventPipe samples threads only where the runtime can suspend them, so time is drawn to "      \
    "calls and loops' ends"

static const struct {
    enum known_event evidence[2];
    uint64_t keywords;
    unsigned level;
    const char *setting;
    const char *caveat;
} kinds[OBSERVATION_KINDS] = {
    [OBSERVED_RUNNING] = {{EVENT_SAMPLE},
                          .setting = SAMPLER_SETTING,
                          .caveat = SAFEPOINT_BIAS ". A thread in managed code counts as running, "
                                                   "even without a processor, and one in native "
                                                   "code does not."},
    [OBSERVED_WALL] = {{EVENT_SAMPLE}, .setting = SAMPLER_SETTING, .caveat = SAFEPOINT_BIAS "."},
    [OBSERVED_ALLOCATION] = {{EVENT_ALLOCATION_TICK, EVENT_ALLOCATION_SAMPLED},
                             KEYWORD_GC,
                             EVENT_LEVEL_VERBOSE,
                             .setting = BY_PROFILE "`--profile gc-verbose`"},
    [OBSERVED_SURVIVOR] =
        {{EVENT_SURVIVING_RANGES, EVENT_MOVED_RANGES},
         KEYWORD_GC | KEYWORD_SURVIVAL,
         EVENT_LEVEL_VERBOSE,
         .setting = "`record start --settings survivors`, or dotnet-trace's `--clrevents "
                    "gc+gcheapsurvivalandmovement --clreventlevel verbose`",
         .caveat = "These objects outlived every collection that they were in, and at "
                   "least one; those in gen2 may have died since it was last collected."},
    [OBSERVED_LOCK_WAIT] = {{EVENT_CONTENTION_START, EVENT_CONTENTION_STOP},
                            KEYWORD_CONTENTION,
                            EVENT_LEVEL_INFORMATIONAL,
                            .setting = BY_DEFAULT "`--clrevents contention`"},
    [OBSERVED_OTHER_WAIT] = {{EVENT_WAIT_START},
                             .setting = BY_PROFILE "`--clrevents waithandle --clreventlevel "
                                                   "verbose`, on .NET 9 or later",
                             .caveat = "EventPipe has no events for Thread.Sleep, or for waits in "
                                       "native code."},
    [OBSERVED_COLLECTION] = {{EVENT_GC_START, EVENT_SUSPEND_START},
                             KEYWORD_GC,
                             EVENT_LEVEL_INFORMATIONAL,
                             .setting = BY_DEFAULT "`--clrevents gc`"},
    [OBSERVED_PAUSE] = {{EVENT_SUSPEND_START},
                        KEYWORD_GC,
                        EVENT_LEVEL_INFORMATIONAL,
                        .setting = BY_DEFAULT "`--clrevents gc`"},
    [OBSERVED_EXCEPTION] = {{EVENT_EXCEPTION},
                            KEYWORD_EXCEPTIONS,
                            EVENT_LEVEL_INFORMATIONAL,
                            .setting = BY_DEFAULT "`--clrevents exception`"},
    [OBSERVED_CLASS_LOAD] = {{EVENT_TYPE_LOAD_STOP, EVENT_ASSEMBLY_LOAD_STOP},
                             KEYWORD_ASSEMBLY_LOADS,
                             EVENT_LEVEL_INFORMATIONAL,
                             .setting = BY_DEFAULT "`--clrevents assemblyloader+typediagnostic`",
                             .caveat =
                                 "A load of a type or an assembly takes in those that it causes."},
    [OBSERVED_COUNTER] = {{EVENT_COUNTER, EVENT_OWN_USAGE},
                          .setting = BY_DEFAULT
                          "`--providers System.Runtime:0:1:EventCounterIntervalSec=1`"},
};

static bool is_recorded(const struct recording *recording, enum observation_kind kind)
{
    const struct recorded_request *request = &recording->request;
    uint64_t keywords = kinds[kind].keywords;
    array_each (evidence, kinds[kind].evidence) {
        if (*evidence != EVENT_OTHER && recording->counts[*evidence])
            return true;
    }
    return keywords && (request->runtime_keywords & keywords) == keywords &&
           request->runtime_level >= kinds[kind].level;
}

struct error *recording_coverage(void *instance, enum observation_kind kind,
                                 struct observation_coverage *coverage)
{
    const struct recording *recording = instance;
    const uint64_t *counts = recording->counts;
    *coverage = (struct observation_coverage){.is_recorded = is_recorded(recording, kind),
                                              .may_be_quiet = kinds[kind].keywords &&
                                                              !recording->request.runtime_keywords,
                                              .setting = kinds[kind].setting,
                                              .caveat = kinds[kind].caveat};
    if (kind == OBSERVED_SURVIVOR) {
        // Native AOT takes the keyword, and lists no survivors.
        bool has_ranges = counts[EVENT_SURVIVING_RANGES] || counts[EVENT_MOVED_RANGES];
        coverage->is_recorded &=
            is_recorded(recording, OBSERVED_ALLOCATION) && (has_ranges || !counts[EVENT_GC_STOP]);
    }
    if (kind == OBSERVED_RUNNING || kind == OBSERVED_WALL)
        coverage->is_recorded = recording->has_sampled_stacks;
    if (recording->is_native_aot && kind == OBSERVED_RUNNING)
        coverage->is_recorded = false;
    if (recording->is_native_aot && kind <= OBSERVED_OTHER_WAIT && kind != OBSERVED_WALL)
        coverage->setting = "`profile` on the process itself, since Native AOT gives stacks only "
                            "to its sampler, which does not say whether a thread runs";
    if (kind == OBSERVED_PAUSE && counts[EVENT_SAMPLE])
        coverage->caveat = "The sampler's own pauses are left out where they are under 1 ms.";
    if (kind == OBSERVED_ALLOCATION && !counts[EVENT_ALLOCATION_SAMPLED])
        coverage->caveat = "The runtime reports the object that completes each 100 KB, so a "
                           "program that allocates in a fixed rhythm may be misjudged.";
    return NULL;
}
