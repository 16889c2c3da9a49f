// This file reads many scattered words of a running process with few system calls.

#include <sys/uio.h>

#include "core/api/live.h"
#include "core/target/linux/live.h"

enum {
    BATCH = 512
};

// The kernel stops at the first word that it cannot read, which is then tried by itself.
static void read_batch(const struct target *target, const struct iovec *ours,
                       const struct iovec *theirs, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t copied = process_vm_readv((pid_t)target->pid, ours + done, count - done,
                                          theirs + done, count - done, 0);
        done += copied > 0 ? (size_t)copied / ours->iov_len : 0;
        if (done < count)
            live_target_copy(target, (uintptr_t)theirs[done].iov_base, ours->iov_len,
                             ours[done].iov_base);
        done++;
    }
}

void target_gather(struct target *target, uint64_t *words, size_t count, size_t size)
{
    struct iovec ours[BATCH];
    struct iovec theirs[BATCH];
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        if (words[i]) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            theirs[waiting] = (struct iovec){(void *)(uintptr_t)words[i], size};
            ours[waiting++] = (struct iovec){&words[i], size};
            words[i] = 0;
        }
        if (waiting == BATCH || i + 1 == count) {
            read_batch(target, ours, theirs, waiting);
            waiting = 0;
        }
    }
}
