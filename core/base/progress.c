#include "core/base/progress.h"

#define FIRST_SHOW_NS NS_PER_SECOND
#define SHOW_INTERVAL_NS (100 * NS_PER_MS)

struct progress *progress_begin(struct progress *progress, const char *label, uint64_t total)
{
    if (progress->depth++ > 0)
        return progress;
    progress->label = label;
    progress->total = total;
    progress->done = 0;
    progress->owner = pthread_self();
    progress->next_show_ns = monotonic_ns() + FIRST_SHOW_NS;
    progress->shown = false;
    return progress;
}

void progress_end(struct progress **progress)
{
    struct progress *ended = *progress;
    if (--ended->depth == 0 && ended->shown)
        ended->show(ended->context, NULL, 1);
}

struct error *progress_advance(struct progress *progress, uint64_t amount)
{
    if (progress->show && progress->depth == 1) {
        uint64_t done = atomic_fetch_add(&progress->done, amount) + amount;
        uint64_t now = monotonic_ns();
        if (pthread_equal(pthread_self(), progress->owner) && now >= progress->next_show_ns) {
            uint64_t total = max_u64(max_u64(progress->total, done), 1);
            progress->show(progress->context, progress->label, (double)done / (double)total);
            progress->next_show_ns = now + SHOW_INTERVAL_NS;
            progress->shown = true;
        }
    }
    return progress_check(progress);
}
