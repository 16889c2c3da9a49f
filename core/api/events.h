// This facet reads a recording: timed events, whatever their format. A reader gives them twice
// over. `each_event` gives them as they were recorded, for `events`. `each_observation` gives what
// they mean, in terms that all runtimes share, for every analysis.
//
// A time is in nanoseconds since the epoch. Events come in the file's order, which is not that of
// time. What a visitor is given lasts only for that visit.
#pragma once

#include "core/api/live.h"

struct event_thread {
    uint64_t id;      // This is the system's id, or the runtime's for a virtual thread.
    const char *name; // The name is NULL if it is unknown.
    bool is_virtual;
};

struct event_frame {
    struct source_position
        source; // Its function is spelt as in a dump's stacks, and is never NULL.
    bool is_managed;
    bool is_kernel;
};

struct event_stack {
    uint64_t id; // Stacks of one recording that have the same id have the same frames.
    const struct event_frame *frames; // The innermost frame is first.
    size_t count;
    bool is_truncated; // The recorder left the outermost frames out.
};

// Every event and every observation has these.
struct occurrence {
    uint64_t time_ns;                  // It began at this time.
    struct cell duration_ns;           // This is unknown for an instant.
    const struct event_thread *thread; // It is NULL if the occurrence is no thread's.
    const struct event_stack *stack;   // It is NULL if none was recorded, or none was asked for.
};

// A field of a nested record is named by its path, joined with underscores. A span of time is in
// microseconds and has a name that ends in "_us", and an instant is text in RFC 3339. A class, a
// method or a thread is its name, and an array is CELL_LINES.
struct event_field {
    const char *name;
    enum cell_kind kind;
};

// A type lasts as long as the instance. All types of one name have the same index, though their
// fields may differ, as between two chunks of one file.
struct event_type {
    const char *name;
    size_t index; // The indexes count from 0, without gaps.
    const struct event_field *fields;
    size_t field_count;
};

struct event {
    const struct event_type *type;
    struct occurrence occurrence;
    const struct cell *fields; // It is NULL unless fields were asked for.
};

struct event_query {
    bool wants_fields;
    bool wants_stacks;

    // This says whether the events of a type are wanted. A reader asks about every type that the
    // recording describes, even one without events, and gives events with those same pointers.
    bool (*wants_type)(void *context, const struct event_type *type);
    struct error *(*visit)(void *context, const struct event *event);
    void *context;
};

// Each comment says what the members of struct observation are for that kind. The others are
// zeroed.
enum observation_kind {
    OBSERVED_RUNNING, // A thread was sampled on a processor. `amount` is the period, in
                      // nanoseconds.
    OBSERVED_WALL,    // The same, whether it ran or not. `subject` is what it waited for, or NULL.

    // The sample stands for `amount` bytes of the type `subject`. A `detail` says why they may be
    // other code's. With a detail and no subject, they are bytes for which there is no sample.
    OBSERVED_ALLOCATION,
    OBSERVED_SURVIVOR, // It is a sample of an object made then and still there when it was
                       // recorded.

    // A thread waited for the duration. `subject` is the kind of lock or wait, as `profile lock`
    // and `profile wall` name it. `detail` is the class of the lock, or NULL. A wait for work, a
    // condition or a time is not one for a lock, or `diagnose` would blame every idle pool. The
    // stack of a wait for a lock begins at the lock's caller.
    OBSERVED_LOCK_WAIT,
    OBSERVED_OTHER_WAIT,

    // `subject` is such as "file read", `detail` is the path or the peer, and `amount` is in bytes.
    // For a socket, `subject` is "socket read" or "socket write", and the peer reads "HOST:PORT". A
    // stream that has no path, as standard input has none, has no `detail`.
    OBSERVED_IO,

    OBSERVED_COLLECTION, // `collection` describes it. The duration takes in any concurrent work.

    // All of the program's threads stood still, for a collection or not. `subject` says why, or is
    // NULL. `amount` is how many of its nanoseconds went on stopping them, or 0 if that is unknown.
    OBSERVED_PAUSE,

    // `subject` is the type that was thrown, and `detail` its message. The stack begins at the
    // method that threw it, not in the exception's constructors.
    OBSERVED_EXCEPTION,
    OBSERVED_CLASS_LOAD,      // `subject` is the class, and `detail` its loader.
    OBSERVED_CODE_CACHE_FULL, // `subject` is the part of the cache that was full.

    // `subject` is one of the RECORDED_ names or the runtime's own for a counter, and `amount` is
    // its value at that time.
    OBSERVED_COUNTER,
    OBSERVATION_KINDS,
};

#define RECORDED_CPU "cpu"               // The process kept so many processors busy.
#define RECORDED_HEAP "heap"             // The heap's objects took so many bytes.
#define RECORDED_ALLOCATED "allocated"   // So many bytes had been allocated, in all.
#define RECORDED_EXCEPTIONS "exceptions" // So many exceptions had been thrown, in all.
#define RECORDED_THREADS "threads"
#define RECORDED_RESIDENT "rss"
#define RECORDED_COMMITTED "committed" // The heap had so many bytes of the system's memory.

struct observation {
    enum observation_kind kind;
    struct occurrence occurrence;
    const char *subject;
    const char *detail;
    double amount;
    const struct collection_record *collection;
    const struct event_thread *holder; // This thread had the lock that was waited for, if known.
    bool is_for_collection;            // The pause is a collection's.
    uint32_t merged;                   // So many further samples were added to this one.
};

struct observation_query {
    unsigned kinds; // This has a bit for each kind that is wanted.
    bool wants_stacks;
    struct error *(*visit)(void *context, const struct observation *observation);
    void *context;

    // A reader may then add up samples of allocation that differ only in time and amount, and give
    // them at the time of any. One that gives RECORDED_ALLOCATED must not, as they are compared.
    bool takes_sums;
};

// This says whether a recording would show an observation, had there been any.
struct observation_coverage {
    bool is_recorded;
    bool may_be_quiet; // The file does not say whether the kind was off, or just never happened.
    uint64_t threshold_ns; // What was shorter than this was not recorded.
    const char *setting;   // This static text names the setting that records it. It may be NULL.
    const char
        *caveat; // This static sentence says how the recorder's samples are biased, or is NULL.
};

// Each member is 0 or NULL if it is unknown.
struct recording_facts {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t pid;
    const char *command_line;

    // `diagnose` needs this to know start-up, and `info` shows the others.
    uint64_t process_start_ns;
    const char *executable;
    const char *system; // It is "linux", "windows" or "macos".
    const char *system_version;
    const char *architecture; // It is "x86-64" or "arm64", or else the recorder's own word.

    // These static strings name the generations whose sizes a collection_record has.
    const char *generations[MOST_GENERATIONS];
    const char *oldest_generation; // A collection of this `generation` looks at every object.
};

// A plugin that has this facet has all of its hooks. Events that were lost, and a file that was cut
// off, make a result partial.
struct events_facet {
    uint32_t size; // It is sizeof(struct events_facet), as the plugin was compiled.

    struct error *(*facts)(void *instance, struct recording_facts *facts);
    struct error *(*each_event)(void *instance, const struct event_query *query,
                                struct partial *partial);
    struct error *(*each_observation)(void *instance, const struct observation_query *query,
                                      struct partial *partial);
    struct error *(*coverage)(void *instance, enum observation_kind kind,
                              struct observation_coverage *coverage);
};
