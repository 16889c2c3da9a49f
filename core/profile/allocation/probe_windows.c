#include "core/profile/allocation/probe_windows.h"

#include <linux/hw_breakpoint.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#define ROUND_NS (6 * NS_PER_MS)
#define SHORTEST_WINDOW_NS (200 * NS_PER_US)
#define LONGEST_WINDOW_NS (30 * NS_PER_MS)
#define LONGEST_SLEEP_NS (10 * NS_PER_MS)
#define RECORDING_NS (2 * NS_PER_US) // A hit that is sampled takes about so much longer.
#define BUSY_FOR_NS (2 * NS_PER_SECOND)

// The hits may take this share of one processor from the process.
#define STALLED_SHARE 0.025

enum {
    MOST_HITS_PER_SECOND = 5000,
    ROUND_PER_TOGGLE = 200, // A round is at least so many times as long as arming takes.
    TIMED_HITS = 200,
    RECORDS_PER_RING = 256,
    SMALLEST_COPY = 16 * 1024,
    COPIED_BYTES_PER_NS = 2,
};

static struct perf_event_attr breakpoint_at(uint64_t address)
{
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = PERF_TYPE_BREAKPOINT,
                                    .bp_type = HW_BREAKPOINT_X,
                                    .bp_addr = address,
                                    .bp_len = sizeof(long),
                                    .sample_period = 1,
                                    .exclude_kernel = true,
                                    .exclude_hv = true};
}

static struct error *join_families(struct probe_windows *windows, const struct perf_events *events,
                                   size_t first)
{
    AUTO_MAP struct map by_thread = {0};
    // The families must not move, since the maps point to them.
    TRY(vector_reserve(&windows->families, events->all.count - first));
    for (size_t i = first; i < events->all.count; i++) {
        const struct perf_event *event = &events->all.items[i];
        struct probed_family *family = map_get(&by_thread, event->thread);
        if (!family) {
            TRY(vector_push(&windows->families, (struct probed_family){0}));
            family = vector_last(&windows->families);
            TRY(map_put(&by_thread, event->thread, family));
        }
        TRY(vector_push(&family->descriptors, event->descriptor));
        TRY(map_put(&windows->by_event, event->id, family));
    }
    return NULL;
}

struct error *probe_windows_open(struct probe_windows *windows, struct recorder *recorder,
                                 const struct target *paused,
                                 const struct allocation_probes *probes)
{
    size_t first = recorder->events.all.count;
    // Hits come in bursts, and each takes the room for a whole copy of a stack.
    size_t room = perf_rings_size(recorder->events.rings) / RECORDS_PER_RING;
    for (size_t i = 0; i < probes->count; i++) {
        struct perf_event_attr probe = breakpoint_at(probes->addresses[i]);
        probe.sample_stack_user = (uint32_t)min_u64(max_u64(room, SMALLEST_COPY), SAMPLED_STACK);
        TRY(perf_events_add_sampled(&recorder->events, paused, probe));
    }
    return join_families(windows, &recorder->events, first);
}

void probe_windows_deinit(struct probe_windows *windows)
{
    vector_each (family, &windows->families)
        vector_deinit(&family->descriptors);
    vector_deinit(&windows->families);
    map_deinit(&windows->by_event);
}

static void do_nothing(void)
{
}

void probe_windows_measure_hit(struct probe_windows *windows)
{
    void (*volatile probed)(void) = do_nothing;
    struct perf_event_attr probe = breakpoint_at((uintptr_t)probed);
    int descriptor = (int)syscall(SYS_perf_event_open, &probe, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    uint64_t began = thread_cpu_ns();
    for (int hit = 0; hit < TIMED_HITS; hit++)
        probed();
    windows->hit_cost_ns = (thread_cpu_ns() - began) / TIMED_HITS + RECORDING_NS;
    close_indirect(&descriptor);
}

// The result is when it happened, on average.
static uint64_t toggle(struct probed_family *family)
{
    uint64_t began = monotonic_ns();
    family->is_armed = !family->is_armed;
    vector_each (descriptor, &family->descriptors)
        ioctl(*descriptor, family->is_armed ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    if (family->is_armed)
        family->armed_ns = began;
    return began + (monotonic_ns() - began) / 2;
}

void probe_windows_start(struct probe_windows *windows)
{
    windows->duty = 1;
    vector_each (family, &windows->families)
        family->counted_ns = toggle(family);
}

static void begin_window(struct probe_windows *windows)
{
    uint64_t began = thread_cpu_ns();
    vector_each (family, &windows->families) {
        if (family->is_armed)
            continue;
        family->gap_ns = toggle(family) - family->counted_ns;
        family->counted_ns += family->gap_ns;
    }
    windows->toggle_cost_ns = (3 * windows->toggle_cost_ns + thread_cpu_ns() - began) / 4;
}

// Each family is timed by itself, since this thread may lose its processor between two of them.
static void end_window(struct probe_windows *windows)
{
    uint64_t now = monotonic_ns();
    vector_each (family, &windows->families) {
        bool rests = windows->duty < 1 && family->hit_ns && now - family->hit_ns < BUSY_FOR_NS;
        uint64_t ended = rests ? toggle(family) : now;
        family->unseen = (double)family->gap_ns / (double)max_u64(ended - family->counted_ns, 1);
        family->window.start = family->counted_ns;
        family->window.end = family->counted_ns = ended;
        family->gap_ns = 0;
    }
}

// The lengths are random, so that no rhythm of the program's can hide from the probes.
void probe_windows_wait(struct probe_windows *windows, struct recorder *recorder)
{
    uint64_t rest = windows->next_ns - min_u64(monotonic_ns(), windows->next_ns);
    if (rest)
        sleep_ns(min_u64(rest, LONGEST_SLEEP_NS));
    if (rest > LONGEST_SLEEP_NS)
        return;
    uint64_t round = max_u64(ROUND_NS, windows->toggle_cost_ns * ROUND_PER_TOGGLE);
    uint64_t window =
        windows->duty < 1 ? (uint64_t)((double)round * windows->duty) : LONGEST_SLEEP_NS;
    window = min_u64(max_u64(window, SHORTEST_WINDOW_NS), LONGEST_WINDOW_NS);
    begin_window(windows);
    sleep_ns(window);
    end_window(windows);
    double gap = (double)(window + windows->toggle_cost_ns) * (1 / windows->duty - 1);
    windows->next_ns = monotonic_ns() + recorder_vary(recorder, (uint64_t)gap);
}

void probe_windows_adjust(struct probe_windows *windows, double hits_per_second)
{
    double affordable =
        fmin(STALLED_SHARE * NS_PER_SECOND / (double)windows->hit_cost_ns, MOST_HITS_PER_SECOND);
    windows->duty = affordable / fmax(hits_per_second, affordable);
    vector_each (family, &windows->families)
        family->unseen = 0;
}

struct probed_family *probe_windows_family(const struct probe_windows *windows,
                                           const struct perf_record *record)
{
    return record->kind == RECORD_SAMPLE ? map_get(&windows->by_event, record->event->id) : NULL;
}

uint64_t probe_windows_stall_ns(const struct probe_windows *windows, const struct perf_record *hit)
{
    return windows->hit_cost_ns + hit->stack.size / COPIED_BYTES_PER_NS;
}
