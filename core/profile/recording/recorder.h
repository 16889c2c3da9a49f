// A recorder is what every source of samples works with: a view of the running process of its own,
// the process's threads, the names of frames, and the history of stacks. One thread uses it at a
// time.
#pragma once

#include "core/profile/perf/kernel_symbols.h"
#include "core/profile/recording/history.h"
#include "core/profile/recording/sampled_threads.h"
#include "core/profile/recording/stack_copy.h"
#include "core/profile/recording/stack_namer.h"
#include "core/trace/tracing_leave.h"

// The strings must last until the sampler has been created.
struct sampling_request {
    const struct sample_source *source;
    uint64_t frequency;
    const char *event;       // This names a counter to sample in place of the clock, or is NULL.
    const char *thread_glob; // Only threads of such a name count, unless it is NULL.
    bool by_thread;          // Each stack begins with its thread.
    bool keeps_base;         // It is as in struct stack_namer.
    uint64_t keep_ns;        // It is as in struct history.
    struct tracing_leave *leave; // A source that traces does so by this leave, unless it is NULL.
};

struct recorder {
    struct sampling_request request;
    struct program *program;
    struct perf_events events;
    struct sampled_threads threads;
    struct stack_namer namer;
    struct kernel_symbols kernel;
    struct history history;
    bool has_ended; // The process has ended.
    bool has_wanted_thread;

    struct stack_rest rest;
    struct arena arena;
    uint64_t refreshed_ns;
    uint64_t threads_read_ns;
    unsigned loads;
    size_t labels;
    unsigned seed;
};

// This attaches to the process, without pausing it.
struct error *recorder_init(struct recorder *recorder, uint64_t pid,
                            const struct program_options *options,
                            const struct sampling_request *request) MUST_CHECK;
void recorder_deinit(struct recorder *recorder);

// This follows the process's mappings, unless that was done less long ago.
struct error *recorder_refresh(struct recorder *recorder, uint64_t least_age_ns) MUST_CHECK;

// This visits the process's records, each with its thread, which is NULL for RECORD_LOST. The
// threads' names are followed only if one of the events has the attributes `task` and `comm`.
typedef struct error *thread_record_visitor(void *context, const struct perf_record *record,
                                            struct sampled_thread *thread);
struct error *recorder_drain(struct recorder *recorder, thread_record_visitor *visit, void *context)
    MUST_CHECK;

// This sets the thread's `is_wanted` and `label`. Without --threads, every label is 0.
struct error *recorder_label(struct recorder *recorder, struct sampled_thread *thread) MUST_CHECK;

// This replaces the stack with the sample's, and counts it. The stack is empty, and so adds
// nothing, if the thread is not wanted. Unless it is NULL, `inspect` is called first, while the
// sample's copy of the stack is what the target has.
typedef struct error *sample_inspector(void *context, const struct thread *thread);
struct error *recorder_unwind(struct recorder *recorder, const struct perf_record *sample,
                              struct sampled_thread *thread, sample_inspector *inspect,
                              void *context, struct call_stack *stack) MUST_CHECK;

// This replaces the stack with the beginning of one: nothing, or the thread's label.
struct error *recorder_begin_stack(struct recorder *recorder, struct sampled_thread *thread,
                                   struct call_stack *stack) MUST_CHECK;

// This adds an innermost frame.
struct error *recorder_push(struct recorder *recorder, struct call_stack *stack, const char *name,
                            enum frame_kind kind) MUST_CHECK;

// This drops the runtime's own frames within the innermost managed one, if there is one.
void recorder_cut_to_managed(const struct recorder *recorder, struct call_stack *stack);

struct error *recorder_add(struct recorder *recorder, const struct call_stack *stack,
                           uint64_t weight) MUST_CHECK;

// This counts the sample's instruction, for `annotate`.
struct error *recorder_add_hot_spot(struct recorder *recorder, const struct perf_record *sample,
                                    const struct sampled_thread *thread, uint64_t weight)
    MUST_CHECK;

static inline const struct profile_frame *recorder_frame(const struct recorder *recorder,
                                                         uint32_t frame)
{
    return recorder->namer.names.frames.items[frame];
}

// A source adds to `expected`, `observed` and `hidden` here, and the recorder to the rest.
static inline struct tally *recorder_tally(struct recorder *recorder)
{
    return &vector_last(&recorder->history.slices)->tally;
}

// The result is between a half and one and a half of the mean, so that no rhythm of the program's
// can fall in step with it.
uint64_t recorder_vary(struct recorder *recorder, uint64_t mean);
