#include "core/profile/perf/perf_rings.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "core/base/clock.h"
#include "core/base/workers.h"
#include "core/trace/ptrace/perf_probes.h"

#define LARGEST_RING (8 * MIB)
#define SMALLEST_RING (128 * KIB)
#define ALL_RINGS (128 * MIB)
#define LARGEST_BATCH (64 * MIB)

struct ring {
    struct perf_event_mmap_page *control; // The page is NULL for a processor that is offline.
    size_t size; // This is the size of the records, which follow the control page.
    int descriptor;
};

struct perf_rings {
    VECTOR(struct ring) all;
    VECTOR(struct pollfd) watched; // The last one is `stop`.
    int stop;
    pthread_t pump;
    bool has_pump;
    pthread_mutex_t lock; // The lock guards the rings' tails, and all that follows.
    struct perf_batch batch;
    perf_tap *tap;
    void *tap_context;
    size_t tapped; // The tap has seen so many of the batch's records.
};

struct error *perf_explain_failure(int failure)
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

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void unmap_rings(struct perf_rings *rings)
{
    vector_each (ring, &rings->all) {
        if (ring->control)
            munmap(ring->control, page_size() + ring->size);
        ring->control = NULL;
    }
}

// The result is the errno of the ring that could not be mapped, or 0.
static int map_rings_of_size(struct perf_rings *rings, size_t size)
{
    vector_each (ring, &rings->all) {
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
static struct error *map_rings(struct perf_rings *rings)
{
    int failure = 0;
    for (size_t size = LARGEST_RING; size >= SMALLEST_RING; size /= 2) {
        if (size > SMALLEST_RING && size * rings->all.count > ALL_RINGS)
            continue;
        unmap_rings(rings);
        failure = map_rings_of_size(rings, size);
        if (!failure)
            return NULL;
    }
    return error_os(failure, "no locked memory is left for samples; end other profilers, raise "
                             "`ulimit -l` or kernel.perf_event_mlock_kb, or add CAP_IPC_LOCK");
}

// A ring belongs to an event of coredig's own that counts nothing, since any thread of the target's
// may end. The kernel wakes whoever polls it when it is half full.
static struct error *open_owners(struct perf_rings *rings)
{
    struct perf_event_attr nothing = {.size = sizeof(nothing),
                                      .type = PERF_TYPE_SOFTWARE,
                                      .config = PERF_COUNT_SW_DUMMY,
                                      .disabled = true,
                                      .exclude_kernel = true,
                                      .exclude_hv = true,
                                      .use_clockid = true,
                                      .clockid = CLOCK_MONOTONIC};
    for (int processor = 0, count = get_nprocs_conf(); processor < count; processor++) {
        TRY(vector_push(&rings->all, (struct ring){.descriptor = -1}));
        int owner =
            (int)syscall(SYS_perf_event_open, &nothing, 0, processor, -1, PERF_FLAG_FD_CLOEXEC);
        if (owner < 0 && errno != ENODEV)
            return perf_explain_failure(errno);
        vector_last(&rings->all)->descriptor = owner;
        TRY(vector_push(&rings->watched, (struct pollfd){.fd = owner, .events = POLLIN}));
    }
    return NULL;
}

static const uint8_t *ring_at(const struct ring *ring, uint64_t position)
{
    return (const uint8_t *)ring->control + ring->control->data_offset + position % ring->size;
}

// Records are made of aligned words, so no word wraps around the ring's end.
static uint64_t ring_word(const struct ring *ring, uint64_t position)
{
    return load_u64(ring_at(ring, position));
}

static void copy_from_ring(const struct ring *ring, uint64_t position, size_t size,
                           struct text *text)
{
    size_t first = min_u64(size, ring->size - position % ring->size);
    text_append_bytes(text, ring_at(ring, position), first);
    text_append_bytes(text, ring_at(ring, 0), size - first);
}

// A sample begins with its event, its thread and its time. Any other record ends with its thread,
// its time, its stream and its event.
static uint64_t record_time(const struct ring *ring, uint64_t position,
                            const struct perf_event_header *header)
{
    const size_t words = 3 * sizeof(uint64_t);
    return ring_word(ring, position +
                               (header->type == PERF_RECORD_SAMPLE ? words : header->size - words));
}

// A large record is a sample that ends with the room for a stack, and then how much of that was
// used. What comes before the room is shorter than SAMPLE_FIELDS.
static void copy_record(const struct ring *ring, uint64_t position, size_t size, struct text *text)
{
    enum {
        SAMPLE_FIELDS = 2048
    };
    uint64_t last = position + size - sizeof(uint64_t);
    size_t used = size > 4 * SAMPLE_FIELDS ? ring_word(ring, last) + SAMPLE_FIELDS : size;
    copy_from_ring(ring, position, min_u64(align_up(used, sizeof(uint64_t)), last - position),
                   text);
    copy_from_ring(ring, last, sizeof(uint64_t), text);
}

static struct error *empty_ring(const struct ring *ring, uint64_t until_ns,
                                struct perf_batch *batch)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = ring->control->data_tail; tail < head;) {
        struct perf_event_header header;
        memcpy(&header, ring_at(ring, tail), sizeof(header));
        struct perf_batch_entry entry = {record_time(ring, tail, &header), batch->records.length,
                                         0};
        if (entry.time_ns > until_ns)
            break;
        copy_record(ring, tail, header.size, &batch->records);
        TRY(text_check(&batch->records));
        entry.size = batch->records.length - entry.offset;
        TRY(vector_push(&batch->entries, entry));
        tail += header.size;
        __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    }
    return NULL;
}

// What comes while the rings are read is left for the next time. A thread that moves to another
// processor meanwhile could otherwise have its later record taken, and its earlier one left.
static struct error *empty_rings(struct perf_rings *rings)
{
    rings->batch.until_ns = monotonic_ns();
    vector_each (ring, &rings->all) {
        if (ring->control)
            TRY(empty_ring(ring, rings->batch.until_ns, &rings->batch));
    }
    return NULL;
}

void thread_wake_promptly(void)
{
    // This is the first version of the kernel's struct sched_attr, which older C libraries lack.
    struct {
        uint32_t size;
        uint32_t policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns;
        uint64_t deadline_ns;
        uint64_t period_ns;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime_ns = 100 * NS_PER_US;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

// If the reader stays away, the rings fill, and the kernel counts what is lost.
static void *pump(void *context)
{
    struct perf_rings *rings = context;
    thread_wake_promptly();
    while (!vector_last(&rings->watched)->revents) {
        poll(rings->watched.items, rings->watched.count, -1);
        pthread_mutex_lock(&rings->lock);
        if (rings->batch.records.length < LARGEST_BATCH)
            error_destroy(empty_rings(rings));
        pthread_mutex_unlock(&rings->lock);
    }
    return NULL;
}

static struct error *open_rings(struct perf_rings *rings)
{
    if (rings->stop < 0)
        return error_os(errno, "cannot make an eventfd");
    TRY(open_owners(rings));
    TRY(map_rings(rings));
    TRY(vector_push(&rings->watched, (struct pollfd){.fd = rings->stop, .events = POLLIN}));
    TRY(thread_start_without_signals(&rings->pump, pump, rings));
    rings->has_pump = true;
    return NULL;
}

struct error *perf_rings_create(struct perf_rings **result)
{
    struct perf_rings *rings = ALLOCATED(calloc(1, sizeof(*rings)));
    pthread_mutex_init(&rings->lock, NULL);
    rings->stop = eventfd(0, EFD_CLOEXEC);
    struct error *error = open_rings(rings);
    if (error)
        perf_rings_destroy(rings);
    else
        *result = rings;
    return error;
}

void perf_rings_destroy(struct perf_rings *rings)
{
    if (!rings)
        return;
    if (rings->has_pump) {
        eventfd_write(rings->stop, 1);
        pthread_join(rings->pump, NULL);
    }
    unmap_rings(rings);
    vector_each (ring, &rings->all)
        close_indirect(&ring->descriptor);
    close_indirect(&rings->stop);
    vector_deinit(&rings->all);
    vector_deinit(&rings->watched);
    perf_batch_deinit(&rings->batch);
    pthread_mutex_destroy(&rings->lock);
    free(rings);
}

int perf_rings_descriptor(const struct perf_rings *rings, size_t processor)
{
    return rings->all.items[processor].descriptor;
}

size_t perf_rings_count(const struct perf_rings *rings)
{
    return rings->all.count;
}

size_t perf_rings_size(const struct perf_rings *rings)
{
    size_t size = 0;
    vector_each (ring, &rings->all)
        size = max_u64(size, ring->size);
    return size;
}

void perf_batch_deinit(struct perf_batch *batch)
{
    text_deinit(&batch->records);
    vector_deinit(&batch->entries);
}

static int compare_entries(const void *left, const void *right)
{
    const struct perf_batch_entry *a = left;
    const struct perf_batch_entry *b = right;
    return a->time_ns != b->time_ns ? compare_u64(a->time_ns, b->time_ns)
                                    : compare_u64(a->offset, b->offset);
}

void perf_rings_tap(struct perf_rings *rings, perf_tap *tap, void *context)
{
    pthread_mutex_lock(&rings->lock);
    rings->tap = tap;
    rings->tap_context = context;
    pthread_mutex_unlock(&rings->lock);
}

static struct error *empty_and_tap(struct perf_rings *rings)
{
    TRY(empty_rings(rings));
    while (rings->tap && rings->tapped < rings->batch.entries.count) {
        const struct perf_batch_entry *entry = &rings->batch.entries.items[rings->tapped++];
        TRY(rings->tap(rings->tap_context,
                       bytes_slice(text_bytes(&rings->batch.records), entry->offset, entry->size)));
    }
    return NULL;
}

struct error *perf_rings_feed_tap(struct perf_rings *rings)
{
    pthread_mutex_lock(&rings->lock);
    struct error *error = empty_and_tap(rings);
    pthread_mutex_unlock(&rings->lock);
    return error;
}

struct error *perf_rings_collect(struct perf_rings *rings, struct perf_batch *batch)
{
    struct perf_batch emptied = *batch;
    text_truncate(&emptied.records, 0);
    emptied.entries.count = 0;
    pthread_mutex_lock(&rings->lock);
    struct error *error = empty_and_tap(rings);
    rings->tapped = 0;
    *batch = rings->batch;
    rings->batch = emptied;
    pthread_mutex_unlock(&rings->lock);
    vector_sort(&batch->entries, compare_entries);
    return error;
}
