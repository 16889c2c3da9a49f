#include "core/profile/allocation/waiting_hits.h"

#include "core/base/clock.h"

#define LARGEST_QUEUE (32 * MIB)
#define LONGEST_WAIT_NS (3 * NS_PER_SECOND)

void waiting_hits_deinit(struct waiting_hits *queue)
{
    while (queue->oldest)
        waiting_hits_drop_oldest(queue);
}

// The thread's copy is followed by that of the stack.
struct error *waiting_hits_add(struct waiting_hits *queue, const struct perf_record *record,
                               const struct sampled_thread *thread,
                               const struct weighed_hit *weighed)
{
    AUTO_FREE struct waiting_hit *hit = ALLOCATED(malloc(sizeof(*hit)));
    *hit = (struct waiting_hit){.record = *record, .weighed = *weighed};
    hit->thread = ALLOCATED(malloc(sizeof(*thread) + record->stack.size));
    *hit->thread = *thread;
    hit->record.stack.data = hit->thread->state;
    if (record->stack.size)
        memcpy(hit->thread->state, record->stack.data, record->stack.size);
    queue->size += sizeof(*hit) + record->stack.size;
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = hit;
    queue->newest = TAKE(hit);
    return NULL;
}

bool waiting_hits_are_overdue(const struct waiting_hits *queue)
{
    return queue->size > LARGEST_QUEUE ||
           monotonic_ns() - queue->oldest->record.time_ns > LONGEST_WAIT_NS;
}

void waiting_hits_drop_oldest(struct waiting_hits *queue)
{
    struct waiting_hit *hit = queue->oldest;
    queue->oldest = hit->next;
    queue->size -= sizeof(*hit) + hit->record.stack.size;
    free(hit->thread);
    free(hit);
}
