#include "core/profile/perf/perf_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "core/base/clock.h"

void perf_events_deinit(struct perf_events *events)
{
    vector_each (event, &events->all)
        close(event->descriptor);
    perf_rings_destroy(events->rings);
    perf_batch_deinit(&events->batch);
    vector_deinit(&events->all);
    map_deinit(&events->by_id);
    *events = (struct perf_events){0};
}

// A user may be denied the kernel's side, and Linux before 5.13 cannot keep an event from the
// processes that the target starts.
static bool ask_for_less(struct perf_event_attr *attributes, int failure)
{
    if (failure == EACCES && !attributes->exclude_kernel)
        attributes->exclude_kernel = attributes->exclude_callchain_kernel = true;
    else if (failure == EINVAL && attributes->inherit_thread)
        attributes->inherit_thread = false;
    else
        return false;
    return true;
}

// Nothing is added if the thread or the processor has gone.
static struct error *open_event(struct perf_events *events, struct perf_event_attr *attributes,
                                uint64_t thread, int processor)
{
    struct perf_event event = {.thread = thread,
                               .kind = events->kinds,
                               .sample_type = attributes->sample_type,
                               .period = attributes->freq ? 0 : attributes->sample_period};
    attributes->size = sizeof(*attributes);
    attributes->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes->disabled = attributes->inherit = attributes->exclude_hv = true;
    TRY(vector_reserve(&events->all, events->all.count + 1));
    do {
        event.descriptor = (int)syscall(SYS_perf_event_open, attributes, (pid_t)thread, processor,
                                        -1, PERF_FLAG_FD_CLOEXEC);
    } while (event.descriptor < 0 && ask_for_less(attributes, errno));
    events->sees_kernel = !attributes->exclude_kernel;
    if (event.descriptor < 0)
        return errno == ESRCH || errno == ENODEV ? NULL : perf_explain_failure(errno);
    TRY(vector_push(&events->all, event));
    if (processor < 0)
        return NULL;
    uint64_t *id = &vector_last(&events->all)->id;
    if (ioctl(event.descriptor, PERF_EVENT_IOC_ID, id) != 0 ||
        ioctl(event.descriptor, PERF_EVENT_IOC_SET_OUTPUT,
              perf_rings_descriptor(events->rings, (size_t)processor)) != 0)
        return perf_explain_failure(errno);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return map_put(&events->by_id, *id, (void *)(uintptr_t)events->all.count);
}

// An event that threads inherit can have a ring only if it is for one processor.
struct error *perf_events_add_sampled(struct perf_events *events, const struct target *target,
                                      struct perf_event_attr attributes)
{
    attributes.sample_type |= PERF_COMMON_FIELDS | PERF_SAMPLE_REGS_USER |
                              (attributes.sample_stack_user ? PERF_SAMPLE_STACK_USER : 0);
    attributes.sample_regs_user = target->arch->perf_register_mask;
    attributes.sample_id_all = attributes.use_clockid = attributes.exclude_callchain_user = true;
    attributes.inherit_thread = true;
    attributes.clockid = CLOCK_MONOTONIC;
    if (!events->rings)
        TRY(perf_rings_create(&events->rings));
    for (size_t processor = 0; processor < perf_rings_count(events->rings); processor++) {
        if (perf_rings_descriptor(events->rings, processor) < 0)
            continue;
        vector_each (thread, &target->threads)
            TRY(open_event(events, &attributes, thread->id, (int)processor));
    }
    events->kinds++;
    return NULL;
}

struct error *perf_events_add_counted(struct perf_events *events, const struct target *target,
                                      struct perf_event_attr attributes)
{
    vector_each (thread, &target->threads)
        TRY(open_event(events, &attributes, thread->id, -1));
    events->kinds++;
    return NULL;
}

void perf_events_enable(const struct perf_events *events, bool enabled)
{
    vector_each (event, &events->all)
        ioctl(event->descriptor, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void perf_event_set_period(struct perf_event *event, uint64_t period)
{
    if (period == event->period || ioctl(event->descriptor, PERF_EVENT_IOC_PERIOD, &period) != 0)
        return;
    event->earlier_period = event->period;
    event->period = period;
    event->changed_ns = monotonic_ns();
}

uint64_t perf_event_count(const struct perf_event *event)
{
    struct {
        uint64_t count;
        uint64_t enabled;
        uint64_t running;
    } reading;
    if (read(event->descriptor, &reading, sizeof(reading)) != sizeof(reading) || !reading.running)
        return 0;
    // A sampled event is for one processor, and stands still while its thread runs on another.
    if (event->sample_type)
        return reading.count;
    return (uint64_t)((double)reading.count * (double)reading.enabled / (double)reading.running);
}

uint64_t perf_events_count(const struct perf_events *events)
{
    uint64_t total = 0;
    vector_each (event, &events->all)
        total += perf_event_count(event);
    return total;
}
