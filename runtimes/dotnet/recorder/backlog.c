#include "runtimes/dotnet/recorder/backlog.h"

#include <errno.h>
#include <fcntl.h>

#define LARGEST_SEGMENT MIB

enum {
    LEAST_SEGMENTS = 8
};

enum transfer {
    TRANSFER_READ,
    TRANSFER_WRITE,
    TRANSFER_DISCARD,
};

struct error *backlog_init(struct backlog *backlog, uint64_t max_size, uint64_t max_age_ns)
{
    *backlog = (struct backlog){-1, max_size, max_age_ns, .newest.summary.writer = 1};
    return recorder_open_scratch(&backlog->file);
}

void backlog_deinit(struct backlog *backlog)
{
    close_indirect(&backlog->file);
    vector_deinit(&backlog->stored);
    segment_deinit(&backlog->newest);
}

// The result is 0, or an errno.
static int transfer(const struct backlog *backlog, enum transfer what, uint64_t offset,
                    char *buffer, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        uint64_t place = (offset + done) % backlog->max_size;
        uint64_t piece = min_u64(size - done, backlog->max_size - place);
        ssize_t moved = (ssize_t)piece;
        if (what == TRANSFER_READ)
            moved = pread(backlog->file, buffer + done, piece, (off_t)place);
        else if (what == TRANSFER_WRITE)
            moved = pwrite(backlog->file, buffer + done, piece, (off_t)place);
        else if (fallocate(backlog->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)place,
                           (off_t)piece) != 0)
            moved = -1;
        if (moved <= 0)
            return moved < 0 ? errno : EIO;
        done += (uint64_t)moved;
    }
    return 0;
}

uint64_t backlog_size(const struct backlog *backlog)
{
    uint64_t oldest =
        backlog->stored.count ? backlog->stored.items[0].offset : backlog->next_offset;
    return backlog->next_offset - oldest + segment_size(&backlog->newest);
}

uint64_t backlog_lost(const struct backlog *backlog)
{
    uint64_t lost = backlog->newest.summary.lost;
    vector_each (stored, &backlog->stored)
        lost += stored->summary.lost;
    return lost;
}

// Where the file system cannot discard, the space is used again on the next time round.
static void drop_oldest(struct backlog *backlog)
{
    struct stored_segment *oldest = backlog->stored.items;
    transfer(backlog, TRANSFER_DISCARD, oldest->offset, NULL,
             oldest->stacks_size + oldest->events_size);
    backlog->dropped_until_ns = oldest->summary.last_ns;
    memmove(oldest, oldest + 1, --backlog->stored.count * sizeof(*oldest));
}

// The events of a segment that cannot be written, as on a full disk, count as lost.
static struct error *store_newest(struct backlog *backlog)
{
    struct segment *newest = &backlog->newest;
    struct stored_segment stored = {newest->summary, backlog->next_offset, newest->stacks.length,
                                    newest->events.length};
    int failure =
        transfer(backlog, TRANSFER_WRITE, stored.offset, newest->stacks.data, stored.stacks_size)
            ?: transfer(backlog, TRANSFER_WRITE, stored.offset + stored.stacks_size,
                        newest->events.data, stored.events_size);
    segment_restart(newest);
    if (failure) {
        backlog->write_failure = failure;
        segment_add_loss(newest, stored.summary.last_ns, stored.summary.numbers);
        if (backlog->stored.count)
            drop_oldest(backlog);
        return NULL;
    }
    backlog->next_offset += stored.stacks_size + stored.events_size;
    return vector_push(&backlog->stored, stored);
}

struct error *backlog_add(struct backlog *backlog, uint32_t key, const struct nettrace_event *event)
{
    struct segment *newest = &backlog->newest;
    bool is_old = backlog->max_age_ns && newest->summary.numbers &&
                  event->time_ns > newest->summary.first_ns + backlog->max_age_ns / LEAST_SEGMENTS;
    if (is_old ||
        segment_size(newest) >= min_u64(backlog->max_size / LEAST_SEGMENTS, LARGEST_SEGMENT))
        TRY(store_newest(backlog));
    if (event->lost)
        segment_add_loss(newest, event->time_ns, event->lost);
    else
        TRY(segment_add(newest, key, event));
    while (backlog->stored.count && backlog_size(backlog) > backlog->max_size)
        drop_oldest(backlog);
    return NULL;
}

void backlog_expire(struct backlog *backlog, uint64_t now_ns)
{
    const struct segment_summary *newest = &backlog->newest.summary;
    uint64_t oldest_ns = backlog->max_age_ns ? now_ns - min_u64(backlog->max_age_ns, now_ns) : 0;
    while (backlog->stored.count && backlog->stored.items[0].summary.last_ns < oldest_ns)
        drop_oldest(backlog);
    if (!backlog->stored.count && newest->numbers && newest->last_ns < oldest_ns) {
        backlog->dropped_until_ns = newest->last_ns;
        segment_restart(&backlog->newest);
    }
}

struct error *backlog_write(const struct backlog *backlog, struct trace_file *file)
{
    vector_each (stored, &backlog->stored) {
        uint64_t size = stored->stacks_size + stored->events_size;
        AUTO_FREE char *buffer = ALLOCATED(malloc(size + 1));
        int failure = transfer(backlog, TRANSFER_READ, stored->offset, buffer, size);
        if (failure)
            return error_os(failure, "cannot read the recording's temporary file");
        struct bytes all = {(const uint8_t *)buffer, size};
        TRY(trace_file_add_segment(file, &stored->summary, bytes_slice(all, 0, stored->stacks_size),
                                   bytes_slice(all, stored->stacks_size, size)));
    }
    const struct segment *newest = &backlog->newest;
    return trace_file_add_segment(file, &newest->summary, text_bytes(&newest->stacks),
                                  text_bytes(&newest->events));
}
