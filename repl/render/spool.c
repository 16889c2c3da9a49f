#include "repl/render/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "core/base/clock.h"
#include "core/files/temporary.h"
#include "core/target/linux/headroom.h"

#define CHUNK_SIZE (64 * KIB)
#define CONGESTED_BACKLOG (2 * CHUNK_SIZE)
// Beyond this much, the queue goes to the file if that can take it.
#define USUAL_MEMORY (4 * MIB)
#define MOST_MEMORY (256 * MIB)
#define MOST_ON_DISK GIB
// A full queue still takes this much, for the row under way and the messages that follow it.
#define RESERVE (256 * KIB)
#define FULL_PATIENCE_NS NS_PER_SECOND
#define SIGNAL_CHECK_NS (20 * NS_PER_MS)

struct chunk {
    struct chunk *next;
    uint64_t size;
    bool is_on_disk;
    uint64_t offset; // A chunk that is on disk is at this offset in the file.
    uint8_t bytes[];
};

struct spool {
    struct spool_owner owner;
    char *path;
    int descriptor;
    bool is_pipe;

    pthread_mutex_t lock; // The lock guards all that follows.
    pthread_cond_t has_work;
    pthread_cond_t has_advanced;
    bool has_thread;
    bool is_closed;
    bool is_opening;
    int failure;

    struct chunk *first;
    struct chunk *last;
    uint64_t backlog; // This counts the bytes of the queued chunks, and of the one being written.
    uint64_t in_memory;
    uint64_t waited_ns; // Writers have waited this long for room since the queue was last empty.

    // The limits are measured each time that a backlog builds up.
    bool is_measured;
    uint64_t memory_limit;
    uint64_t disk_limit;
    int file;
    uint64_t file_size;
    uint64_t unsynced;
};

static void unlock(struct spool **spool)
{
    pthread_mutex_unlock(&(*spool)->lock);
}

#define LOCK(spool)                                                                                \
    CLEANUP(unlock) struct spool *locked_ = (spool);                                               \
    pthread_mutex_lock(&locked_->lock)

static void forget_chunk(struct spool *spool, struct chunk *chunk)
{
    spool->backlog -= chunk->size;
    spool->in_memory -= chunk->is_on_disk ? 0 : chunk->size;
    free(chunk);
    if (spool->backlog > 0)
        return;
    close_indirect(&spool->file);
    spool->file = -1;
    spool->file_size = spool->unsynced = spool->waited_ns = 0;
    spool->is_measured = false;
}

static struct chunk *take_first(struct spool *spool)
{
    struct chunk *chunk = spool->first;
    spool->first = chunk->next;
    if (!spool->first)
        spool->last = NULL;
    return chunk;
}

static void drop_queue(struct spool *spool)
{
    while (spool->first)
        forget_chunk(spool, take_first(spool));
}

static void destroy(struct spool *spool)
{
    close_indirect(&spool->descriptor);
    close_indirect(&spool->file);
    pthread_cond_destroy(&spool->has_work);
    pthread_cond_destroy(&spool->has_advanced);
    pthread_mutex_destroy(&spool->lock);
    free(spool->path);
    free(spool);
}

// These two give an errno, or 0.
static int write_fully(int descriptor, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        // Whoever shares the descriptor may have made it non-blocking.
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return errno;
        bytes += written > 0 ? written : 0;
        size -= written > 0 ? (size_t)written : 0;
    }
    return 0;
}

static int write_chunk(int descriptor, const struct chunk *chunk, int file)
{
    uint8_t copy[CHUNK_SIZE];
    if (chunk->is_on_disk &&
        pread(file, copy, chunk->size, (off_t)chunk->offset) != (ssize_t)chunk->size)
        return EIO;
    return write_fully(descriptor, chunk->is_on_disk ? copy : chunk->bytes, chunk->size);
}

static void *pass_on(void *context)
{
    struct spool *spool = context;
    if (spool->path)
        spool->descriptor = open(spool->path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    int refusal = spool->descriptor < 0 ? errno : 0;
    pthread_mutex_lock(&spool->lock);
    spool->is_opening = false;
    spool->failure = refusal;
    for (pthread_cond_broadcast(&spool->has_advanced); spool->first || !spool->is_closed;) {
        if (!spool->first) {
            pthread_cond_wait(&spool->has_work, &spool->lock);
            continue;
        }
        struct chunk *chunk = take_first(spool);
        int file = spool->file;
        pthread_mutex_unlock(&spool->lock);
        int failure = refusal ? refusal : write_chunk(spool->descriptor, chunk, file);
        pthread_mutex_lock(&spool->lock);
        forget_chunk(spool, chunk);
        if (failure) {
            spool->failure = failure;
            drop_queue(spool);
        }
        pthread_cond_broadcast(&spool->has_advanced);
    }
    pthread_mutex_unlock(&spool->lock);
    destroy(spool);
    return NULL;
}

// The thread takes no signal: they are for the thread that can let the process go. Nobody joins it,
// since it may be stuck in a write until coredig ends.
static bool start_thread(struct spool *spool)
{
    sigset_t all;
    sigset_t usual;
    pthread_t thread;
    if (spool->has_thread)
        return true;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    spool->has_thread = pthread_create(&thread, NULL, pass_on, spool) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (spool->has_thread)
        pthread_detach(thread);
    return spool->has_thread;
}

struct error *spool_create(int descriptor, const struct spool_owner *owner, struct spool **result)
{
    struct spool *spool = calloc(1, sizeof(*spool));
    if (!spool) {
        close_indirect(&descriptor);
        return error_no_memory();
    }
    struct stat status;
    *spool = (struct spool){
        .owner = *owner,
        .descriptor = descriptor,
        .is_pipe = fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode),
        .file = -1,
    };
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&spool->has_advanced, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_cond_init(&spool->has_work, NULL);
    pthread_mutex_init(&spool->lock, NULL);
    *result = spool;
    return NULL;
}

struct error *spool_create_for_path(const char *path, const struct spool_owner *owner,
                                    struct spool **result)
{
    struct spool *spool;
    TRY(spool_create(-1, owner, &spool));
    spool->path = strdup(path);
    spool->is_opening = true;
    if (!spool->path || !start_thread(spool)) {
        destroy(spool);
        return error_no_memory();
    }
    *result = spool;
    return NULL;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    if (!spool->has_thread) {
        destroy(spool);
        return;
    }
    LOCK(spool);
    spool->is_closed = true;
    pthread_cond_signal(&spool->has_work);
}

// coredig may share the process's cgroup, and the process must still have room to grow.
static void measure_limits(struct spool *spool)
{
    uint64_t allowed = memory_headroom("", (uint64_t)getpid()) / 4;
    struct statfs disk;
    spool->is_measured = true;
    spool->memory_limit = max_u64(min_u64(allowed, MOST_MEMORY), 2 * CONGESTED_BACKLOG);
    spool->disk_limit = 0;
    if (statfs(temporary_folder(), &disk) == 0 && disk.f_type != TMPFS_MAGIC &&
        disk.f_type != RAMFS_MAGIC)
        spool->disk_limit = min_u64(disk.f_bavail * (uint64_t)disk.f_bsize / 2, MOST_ON_DISK);
}

// Pages that are not yet on disk count against the cgroup, and cannot be taken back at once.
static bool store_on_disk(struct spool *spool, const uint8_t *bytes, size_t size)
{
    if (spool->file_size + size > spool->disk_limit)
        return false;
    if (spool->file < 0)
        spool->file = temporary_file_open();
    if (pwrite(spool->file, bytes, size, (off_t)spool->file_size) != (ssize_t)size) {
        spool->disk_limit = 0;
        return false;
    }
    spool->file_size += size;
    spool->unsynced += size;
    if (spool->unsynced > spool->memory_limit / 2) {
        spool->unsynced = 0;
        fdatasync(spool->file);
    }
    return true;
}

// The size is at most a chunk's.
static bool enqueue(struct spool *spool, const uint8_t *bytes, size_t size)
{
    if (!spool->is_measured && spool->backlog > CONGESTED_BACKLOG)
        measure_limits(spool);
    uint64_t offset = spool->file_size;
    bool is_on_disk = spool->is_measured &&
                      spool->in_memory >= min_u64(USUAL_MEMORY, spool->memory_limit / 2) &&
                      store_on_disk(spool, bytes, size);
    struct chunk *chunk = spool->last;
    if (!chunk || chunk->is_on_disk != is_on_disk || chunk->size + size > CHUNK_SIZE) {
        chunk = malloc(sizeof(*chunk) + (is_on_disk ? 0 : CHUNK_SIZE));
        if (!chunk)
            return false;
        *chunk = (struct chunk){.is_on_disk = is_on_disk, .offset = offset};
        *(spool->last ? &spool->last->next : &spool->first) = chunk;
        spool->last = chunk;
    }
    if (!is_on_disk)
        memcpy(chunk->bytes + chunk->size, bytes, size);
    chunk->size += size;
    spool->backlog += size;
    spool->in_memory += is_on_disk ? 0 : size;
    pthread_cond_signal(&spool->has_work);
    return true;
}

static void await_advance(struct spool *spool, uint64_t deadline_ns)
{
    struct timespec until = {(time_t)(deadline_ns / NS_PER_SECOND),
                             (long)(deadline_ns % NS_PER_SECOND)};
    pthread_cond_timedwait(&spool->has_advanced, &spool->lock, &until);
}

static void await_backlog(struct spool *spool, uint64_t most)
{
    const struct spool_owner *owner = &spool->owner;
    while ((spool->backlog > most || (most == 0 && spool->is_opening)) &&
           !owner->holds_process(owner->context) && !owner->is_interrupted(owner->context))
        await_advance(spool, monotonic_ns() + SIGNAL_CHECK_NS);
}

static bool is_full(const struct spool *spool, uint64_t reserve)
{
    return spool->is_measured && spool->in_memory >= spool->memory_limit + reserve;
}

static bool await_room(struct spool *spool, uint64_t reserve)
{
    await_backlog(spool, CONGESTED_BACKLOG + CHUNK_SIZE);
    while (is_full(spool, reserve) && spool->waited_ns < FULL_PATIENCE_NS) {
        uint64_t began_ns = monotonic_ns();
        await_advance(spool, began_ns + SIGNAL_CHECK_NS);
        spool->waited_ns += monotonic_ns() - began_ns;
    }
    return !is_full(spool, reserve);
}

// A pipe that has room is sure to take this much at once, which spares waking the thread.
static bool takes_at_once(const struct spool *spool)
{
    struct pollfd pipe = {.fd = spool->descriptor, .events = POLLOUT};
    return spool->backlog == 0 && poll(&pipe, 1, 0) > 0;
}

static int write_or_enqueue(struct spool *spool, const uint8_t *bytes, size_t size)
{
    LOCK(spool);
    int failure = spool->failure;
    spool->failure = 0;
    for (size_t part; size > 0 && !failure; bytes += part, size -= part) {
        bool is_direct = spool->is_pipe && takes_at_once(spool);
        part = min_u64(size, is_direct ? PIPE_BUF : CHUNK_SIZE);
        if (is_direct)
            failure = write_fully(spool->descriptor, bytes, part);
        else if (!await_room(spool, RESERVE))
            failure = ENOBUFS;
        else if (!start_thread(spool) || !enqueue(spool, bytes, part))
            failure = ENOMEM;
    }
    return failure;
}

static ssize_t write_stream(void *spool, const char *bytes, size_t size)
{
    int failure = write_or_enqueue(spool, (const uint8_t *)bytes, size);
    if (failure)
        errno = failure;
    return failure ? 0 : (ssize_t)size;
}

FILE *spool_open_stream(struct spool *spool)
{
    return fopencookie(spool, "w", (cookie_io_functions_t){.write = write_stream});
}

bool spool_await_room(struct spool *spool)
{
    LOCK(spool);
    return !is_full(spool, 0) || await_room(spool, 0);
}

bool spool_await_empty(struct spool *spool, uint64_t deadline_ns)
{
    LOCK(spool);
    while ((spool->backlog > 0 || spool->is_opening) && monotonic_ns() < deadline_ns)
        await_advance(spool, deadline_ns);
    return spool->backlog == 0 && !spool->is_opening;
}

void spool_settle(struct spool *spool)
{
    LOCK(spool);
    await_backlog(spool, 0);
}

bool spool_is_congested(struct spool *spool)
{
    LOCK(spool);
    return spool->backlog > CONGESTED_BACKLOG;
}

int spool_take_failure(struct spool *spool)
{
    LOCK(spool);
    int failure = spool->failure;
    spool->failure = 0;
    return failure;
}

void spool_discard(struct spool *spool)
{
    LOCK(spool);
    drop_queue(spool);
}
