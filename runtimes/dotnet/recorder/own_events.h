// These are the events that coredig adds to a recording. Each one's key is its id. A zeroed watch
// has seen nothing.
#pragma once

#include "runtimes/dotnet/eventpipe/providers.h"
#include "runtimes/dotnet/recorder/backlog.h"
#include "runtimes/dotnet/recorder/settings.h"

enum {
    FIRST_RUNTIME_KEY = OWN_EVENT_CODE + 1
};

// This is the payload of OWN_EVENT_USAGE, after its time.
struct usage_sample {
    uint64_t time_ns;
    double processors;
    uint64_t resident;
    uint64_t threads;
};

struct process_watch {
    uint64_t looked_ns;
    uint64_t cpu_ns;
    VECTOR(struct usage_sample) waiting; // The runtime's events of their time are yet to come.

    uint64_t listed_ns;
    struct map threads;
    struct map addresses; // Each is its own key.
};

void process_watch_deinit(struct process_watch *watch);

// This looks at the process if that is due, and gives false if it has gone.
bool process_watch_look(struct process_watch *watch, const struct target *target, uint64_t now_ns);

// This forgets the threads that were last seen before `oldest_ns`.
struct error *process_watch_list_threads(struct process_watch *watch, const struct target *target,
                                         uint64_t now_ns, uint64_t oldest_ns) MUST_CHECK;

// This notes the addresses of a stack, which the file is then to name.
struct error *process_watch_note_stack(struct process_watch *watch, struct bytes stack) MUST_CHECK;

// This adds the samples of usage up to that time.
struct error *process_watch_catch_up(struct process_watch *watch, uint64_t time_ns,
                                     struct backlog *backlog) MUST_CHECK;

// This describes the events, and writes those with which a file begins.
struct error *own_events_write(struct trace_file *file, struct program *program, uint64_t time_ns,
                               const struct provider_list *providers,
                               const struct process_watch *watch) MUST_CHECK;
