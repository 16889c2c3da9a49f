// A probe costs its thread some microseconds for each hit. This file keeps probes armed for as long
// as that is cheap, and otherwise arms those of the busy threads in windows of random length.
#pragma once

#include "core/profile/recording/recorder.h"

// A family is a thread that the events were opened on, with the threads that have inherited them.
struct probed_family {
    VECTOR(int) descriptors;
    bool is_armed;
    uint64_t armed_ns;
    uint64_t counted_ns; // The latest window began at this time, or the gap after it.
    uint64_t gap_ns;
    uint64_t hit_ns;
    struct {
        uint64_t start;
        uint64_t end;
    } window;      // These are the times of the latest window.
    double unseen; // The gap before the latest window was so many times as long as that window.
};

struct probe_windows {
    VECTOR(struct probed_family) families;
    struct map by_event; // This maps the id of an event to its family.
    uint64_t hit_cost_ns;
    uint64_t toggle_cost_ns;
    uint64_t next_ns;
    double duty; // The busy threads' probes are armed for this share of the time.
};

// This opens the probes on the threads of a paused process, and leaves them disarmed. The recorder
// must have its rings.
struct error *probe_windows_open(struct probe_windows *windows, struct recorder *recorder,
                                 const struct target *paused,
                                 const struct allocation_probes *probes) MUST_CHECK;
void probe_windows_deinit(struct probe_windows *windows);

// This times a probe on the calling thread. It ranges from one microsecond to over ten, in a
// virtual machine.
void probe_windows_measure_hit(struct probe_windows *windows);

// This arms every probe.
void probe_windows_start(struct probe_windows *windows);

// This waits for the next window to end, or for some milliseconds. The records that have come by
// then are all of that window.
void probe_windows_wait(struct probe_windows *windows, struct recorder *recorder);

// This is called once a window's records have been read, with the hits that the probes would get in
// a second if they were always armed.
void probe_windows_adjust(struct probe_windows *windows, double hits_per_second);

// The result is NULL unless the record is a hit of one of the probes.
struct probed_family *probe_windows_family(const struct probe_windows *windows,
                                           const struct perf_record *record);

// The result is for how long a hit has held its thread up.
uint64_t probe_windows_stall_ns(const struct probe_windows *windows, const struct perf_record *hit);
