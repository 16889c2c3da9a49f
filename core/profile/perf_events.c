#include "core/profile/perf_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "core/trace/ptrace/perf_probes.h"

#define LARGEST_RING (4 * MIB)
#define SMALLEST_RING (128 * KIB)

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void unmap_rings(struct perf_events *events)
{
    vector_each (ring, &events->rings) {
        if (ring->control)
            munmap(ring->control, page_size() + ring->size);
        ring->control = NULL;
    }
}

void perf_events_deinit(struct perf_events *events)
{
    unmap_rings(events);
    vector_each (descriptor, &events->descriptors)
        close(*descriptor);
    vector_deinit(&events->descriptors);
    vector_deinit(&events->rings);
    text_deinit(&events->record);
}

static struct error *explain_failure(int failure)
{
    if (failure == ENOENT || failure == EOPNOTSUPP)
        return error_create(ERROR_UNSUPPORTED, "this machine has no such perf event");
    const char *forbidder = perf_explain_refusal(failure);
    if (forbidder)
        return error_create(ERROR_REFUSED, "perf_event_open is forbidden by %s", forbidder);
    if (failure == EMFILE)
        return error_os(failure,
                        "this takes a descriptor for each thread and processor; raise `ulimit -n`");
    return error_os(failure, failure == ENOSPC ? "the processor's breakpoint slots are in use"
                                               : "cannot open a perf event");
}

// The descriptor is -1 if the thread or the processor has gone.
static struct error *open_event(struct perf_events *events, struct perf_event_attr *attributes,
                                uint64_t thread, int processor, int *descriptor)
{
    attributes->size = sizeof(*attributes);
    attributes->disabled = attributes->inherit = attributes->exclude_hv = true;
    TRY(vector_reserve(&events->descriptors, events->descriptors.count + 1));
    while ((*descriptor = (int)syscall(SYS_perf_event_open, attributes, (pid_t)thread, processor,
                                       -1, PERF_FLAG_FD_CLOEXEC)) < 0 &&
           errno == EACCES && !attributes->exclude_kernel)
        attributes->exclude_kernel = true;
    events->sees_kernel = !attributes->exclude_kernel;
    if (*descriptor >= 0)
        return vector_push(&events->descriptors, *descriptor);
    return errno == ESRCH || errno == ENODEV ? NULL : explain_failure(errno);
}

// The result is the errno of the ring that could not be mapped, or 0.
static int map_rings_of_size(struct perf_events *events, size_t size)
{
    vector_each (ring, &events->rings) {
        if (ring->descriptor < 0)
            continue;
        void *mapped =
            mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
        if (mapped == MAP_FAILED)
            return errno;
        ring->control = mapped;
        ring->size = size;
    }
    return 0;
}

// Without CAP_IPC_LOCK, all rings share one allowance of locked memory. They shrink together, or
// the first processors would leave none of it for the last.
static struct error *map_rings(struct perf_events *events)
{
    int failure = 0;
    for (size_t size = LARGEST_RING; size >= SMALLEST_RING; size /= 2) {
        unmap_rings(events);
        failure = map_rings_of_size(events, size);
        if (!failure)
            return NULL;
    }
    return error_os(failure, "no locked memory is left for samples; end other profilers, raise "
                             "`ulimit -l` or kernel.perf_event_mlock_kb, or add CAP_IPC_LOCK");
}

struct sampled_event {
    int descriptor;
    size_t processor;
};

// An event that threads inherit can have a ring only if it is for one processor.
struct error *perf_events_add_sampled(struct perf_events *events, const struct target *target,
                                      struct perf_event_attr attributes)
{
    attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_stack_user = SAMPLED_STACK;
    attributes.sample_regs_user = target->arch->perf_register_mask;
    bool needs_mapping = events->rings.count == 0;
    for (int left = needs_mapping ? get_nprocs_conf() : 0; left > 0; left--)
        TRY(vector_push(&events->rings, (struct perf_ring){.descriptor = -1}));

    // A guest is an event that writes to another event's ring.
    AUTO_VECTOR VECTOR(struct sampled_event) guests = {0};
    for (size_t processor = 0; processor < events->rings.count; processor++) {
        struct perf_ring *ring = &events->rings.items[processor];
        vector_each (thread, &target->threads) {
            int descriptor;
            TRY(open_event(events, &attributes, thread->id, (int)processor, &descriptor));
            if (needs_mapping && ring->descriptor < 0)
                ring->descriptor = descriptor;
            else if (descriptor >= 0 && ring->descriptor >= 0)
                TRY(vector_push(&guests, (struct sampled_event){descriptor, processor}));
        }
    }
    if (needs_mapping)
        TRY(map_rings(events));
    vector_each (guest, &guests) {
        if (ioctl(guest->descriptor, PERF_EVENT_IOC_SET_OUTPUT,
                  events->rings.items[guest->processor].descriptor) != 0)
            return explain_failure(errno);
    }
    return NULL;
}

struct error *perf_events_add_counted(struct perf_events *events, const struct target *target,
                                      struct perf_event_attr attributes)
{
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    vector_each (thread, &target->threads) {
        int descriptor;
        TRY(open_event(events, &attributes, thread->id, -1, &descriptor));
    }
    return NULL;
}

void perf_events_enable(const struct perf_events *events, bool enabled)
{
    vector_each (descriptor, &events->descriptors)
        ioctl(*descriptor, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t perf_events_count(const struct perf_events *events)
{
    uint64_t total = 0;
    vector_each (descriptor, &events->descriptors) {
        struct {
            uint64_t count;
            uint64_t enabled;
            uint64_t running;
        } reading;
        if (read(*descriptor, &reading, sizeof(reading)) == sizeof(reading) && reading.running)
            total += (uint64_t)((double)reading.count * (double)reading.enabled /
                                (double)reading.running);
    }
    return total;
}

// The result is false for a thread that has no registers outside the kernel, as while it exits.
static bool parse_sample(const struct arch *arch, struct cursor *record, struct perf_sample *sample)
{
    sample->pid = cursor_unsigned(record, sizeof(uint32_t));
    sample->thread.id = sample->thread.own_id = cursor_unsigned(record, sizeof(uint32_t));
    if (cursor_unsigned(record, sizeof(uint64_t)) != PERF_SAMPLE_REGS_ABI_64)
        return false;
    for (int i = 0; i < __builtin_popcountll(arch->perf_register_mask); i++)
        registers_set(&sample->thread.registers, arch->perf_registers[i],
                      cursor_unsigned(record, sizeof(uint64_t)));
    uint64_t room = cursor_unsigned(record, sizeof(uint64_t));
    const uint8_t *stack = cursor_take(record, room);
    sample->stack =
        (struct bytes){stack, room ? min_u64(room, cursor_unsigned(record, sizeof(uint64_t))) : 0};
    return !record->overrun;
}

// A record may wrap around the ring's end.
static struct bytes read_ring(struct perf_events *events, const struct perf_ring *ring,
                              uint64_t position, size_t size)
{
    const uint8_t *data = (const uint8_t *)ring->control + page_size();
    size_t start = position % ring->size;
    if (size <= ring->size - start)
        return (struct bytes){data + start, size};
    text_truncate(&events->record, 0);
    text_append_bytes(&events->record, data + start, ring->size - start);
    text_append_bytes(&events->record, data, size - (ring->size - start));
    return text_bytes(&events->record);
}

static uint64_t head_of(const struct perf_ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

struct error *perf_events_drain(struct perf_events *events, const struct arch *arch,
                                perf_sample_visitor *visit, void *context, uint64_t *lost)
{
    vector_each (ring, &events->rings) {
        uint64_t head = ring->control ? head_of(ring) : 0;
        for (uint64_t tail = ring->control ? ring->control->data_tail : 0; tail < head;) {
            struct perf_event_header header;
            memcpy(&header, read_ring(events, ring, tail, sizeof(header)).data, sizeof(header));
            struct cursor record =
                cursor_at(read_ring(events, ring, tail, header.size), sizeof(header));
            struct perf_sample sample = {.is_in_kernel =
                                             (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
                                             PERF_RECORD_MISC_KERNEL};
            if (header.type == PERF_RECORD_LOST && cursor_take(&record, sizeof(uint64_t)))
                *lost += cursor_unsigned(&record, sizeof(uint64_t));
            else if (header.type == PERF_RECORD_SAMPLE && parse_sample(arch, &record, &sample))
                TRY(visit(context, &sample));
            tail += header.size;
            __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
        }
    }
    return NULL;
}

uint64_t perf_events_backlog(const struct perf_events *events)
{
    uint64_t bytes = 0;
    vector_each (ring, &events->rings)
        bytes += ring->control ? head_of(ring) - ring->control->data_tail : 0;
    return bytes;
}
