#include "core/trace/snapshot_file.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "core/base/text.h"
#include "core/target/core_file.h"

enum {
    POLL_MS = 100,
    STALL_SECONDS = 30,
    ZEROS_AT_ONCE = 1 << 16,
};

static const char *name_of(const struct snapshot_file *file)
{
    return file->destination.path ? file->destination.path : "the snapshot";
}

// The process may be paused meanwhile, so a reader that stalls is not waited for.
static struct error *await_reader(const struct snapshot_file *file)
{
    uint64_t deadline_ns = monotonic_ns() + STALL_SECONDS * NS_PER_SECOND;
    struct pollfd pipe = {.fd = file->descriptor, .events = POLLOUT};
    while (poll(&pipe, 1, POLL_MS) <= 0) {
        TRY(progress_check(file->progress));
        if (monotonic_ns() > deadline_ns)
            return error_create(ERROR_REFUSED,
                                "nothing has read the snapshot for %d s, so it was "
                                "given up and the process runs on",
                                STALL_SECONDS);
    }
    return NULL;
}

// Pages that are not yet on disk count against the cgroup, and cannot be taken back at once.
static struct error *limit_cache(struct snapshot_file *file, uint64_t written)
{
    uint64_t stored = atomic_fetch_add(&file->stored, written) + written;
    if (file->is_in_memory && stored > file->memory_allowed)
        return error_create(ERROR_REFUSED,
                            "%s would be kept in memory, of which too little is left; name a file "
                            "on a disk, or use `snapshot -`",
                            name_of(file));
    if (file->is_pipe || atomic_fetch_add(&file->cached, written) < file->memory_allowed / 2)
        return NULL;
    file->cached = 0;
    if (fdatasync(file->descriptor) != 0 && errno != EINVAL)
        return error_os(errno, "cannot write %s", name_of(file));
    posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return NULL;
}

static struct error *store(struct snapshot_file *file, uint64_t offset, struct bytes bytes)
{
    while (bytes.size > 0) {
        // Only so much is sure to fit in a pipe that has room.
        size_t size = min_u64(bytes.size, file->is_pipe ? PIPE_BUF : MIB);
        if (file->is_pipe)
            TRY(await_reader(file));
        ssize_t written = snapshot_file_is_sequential(file)
                              ? write(file->descriptor, bytes.data, size)
                              : pwrite(file->descriptor, bytes.data, size, (off_t)offset);
        if (written < 0)
            return error_os(errno, "cannot write %s", name_of(file));
        TRY(limit_cache(file, (uint64_t)written));
        offset += (uint64_t)written;
        bytes = bytes_slice(bytes, (uint64_t)written, SIZE_MAX);
    }
    return NULL;
}

static la_ssize_t store_compressed(struct archive *compressor, void *context, const void *bytes,
                                   size_t size)
{
    (void)compressor;
    struct snapshot_file *file = context;
    if (!file->failure)
        file->failure = store(file, 0, (struct bytes){bytes, size});
    return file->failure ? -1 : (la_ssize_t)size;
}

static struct error *check_compressor(struct snapshot_file *file, bool is_well)
{
    if (file->failure)
        return TAKE(file->failure);
    const char *reason = archive_error_string(file->compressor);
    return is_well ? NULL
                   : error_create(ERROR_OS, "cannot compress %s: %s", name_of(file),
                                  reason ? reason : "libarchive gave no reason");
}

static struct error *start_compressor(struct snapshot_file *file)
{
    struct archive *compressor = file->compressor = ALLOCATED(archive_write_new());
    struct archive_entry *entry = ALLOCATED(archive_entry_new());
    archive_entry_set_filetype(entry, AE_IFREG);
    bool is_well =
        archive_write_add_filter_zstd(compressor) == ARCHIVE_OK &&
        archive_write_set_filter_option(compressor, NULL, "compression-level", "1") == ARCHIVE_OK &&
        archive_write_set_format_raw(compressor) == ARCHIVE_OK &&
        archive_write_set_bytes_per_block(compressor, 0) == ARCHIVE_OK &&
        archive_write_open(compressor, file, NULL, store_compressed, NULL) == ARCHIVE_OK &&
        archive_write_header(compressor, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    return check_compressor(file, is_well);
}

static struct error *create(struct snapshot_file *file, const char *path)
{
    struct stat existing;
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return error_create(ERROR_USAGE,
                            "%s is not a regular file; name the file to write, or - for standard "
                            "output",
                            path);
    if (file_is_executable(path))
        return error_create(ERROR_REFUSED, "%s is a program, and would be lost; name another file",
                            path);
    TRY(new_file_init(&file->file, path));
    file->descriptor = fileno(file->file.stream);
    return NULL;
}

struct error *snapshot_file_init(struct snapshot_file *file,
                                 const struct snapshot_destination *destination,
                                 uint64_t memory_allowed, struct progress *progress)
{
    *file = (struct snapshot_file){.destination = *destination,
                                   .progress = progress,
                                   .descriptor = destination->stream,
                                   .memory_allowed = memory_allowed};
    if (destination->path)
        TRY(create(file, destination->path));
    struct stat status;
    struct statfs system;
    if (fstat(file->descriptor, &status) != 0 || fstatfs(file->descriptor, &system) != 0)
        return error_os(errno, "cannot write %s", name_of(file));
    file->is_pipe = !S_ISREG(status.st_mode);
    file->is_in_memory =
        !file->is_pipe && (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
    return destination->compresses ? start_compressor(file) : NULL;
}

void snapshot_file_deinit(struct snapshot_file *file)
{
    // The compressor would end a stream that was given up as if it were whole.
    if (!file->failure)
        file->failure = error_stop();
    if (file->compressor)
        archive_write_free(file->compressor);
    error_destroy(file->failure);
    new_file_deinit(&file->file);
}

static struct error *append(struct snapshot_file *file, struct bytes bytes)
{
    file->position += bytes.size;
    if (!file->compressor || bytes.size == 0)
        return store(file, 0, bytes);
    return check_compressor(file,
                            archive_write_data(file->compressor, bytes.data, bytes.size) >= 0);
}

struct error *snapshot_file_write(struct snapshot_file *file, uint64_t offset, struct bytes bytes)
{
    static const uint8_t zeros[ZEROS_AT_ONCE];
    if (!snapshot_file_is_sequential(file))
        return store(file, offset, bytes);
    while (file->position < offset)
        TRY(append(file, (struct bytes){zeros, min_u64(offset - file->position, sizeof(zeros))}));
    return append(file, bytes);
}

// "app.core.zst" becomes "app.2.core.zst".
static void append_numbered(struct text *name, const char *path, uint64_t age)
{
    const char *extension = strchrnul(path_basename(path) + 1, '.');
    text_append_bytes(name, path, (size_t)(extension - path));
    if (age > 0)
        text_format(name, ".%" PRIu64, age);
    text_append(name, extension);
}

static struct error *rotate(const char *path, uint64_t keep)
{
    for (uint64_t age = keep - 1; age > 0; age--) {
        AUTO_TEXT struct text newer = {0};
        AUTO_TEXT struct text older = {0};
        append_numbered(&newer, path, age - 1);
        append_numbered(&older, path, age);
        TRY(text_check(&newer));
        TRY(text_check(&older));
        if (rename(newer.data, older.data) != 0 && errno != ENOENT)
            return error_os(errno, "cannot rename %s", newer.data);
    }
    return NULL;
}

struct error *snapshot_file_finish(struct snapshot_file *file, uint64_t size)
{
    if (snapshot_file_is_sequential(file))
        TRY(snapshot_file_write(file, size, (struct bytes){0}));
    else if (ftruncate(file->descriptor, (off_t)size) != 0)
        return error_os(errno, "cannot write %s", name_of(file));
    if (file->compressor)
        TRY(check_compressor(file, archive_write_close(file->compressor) == ARCHIVE_OK));
    if (!file->destination.path)
        return NULL;
    if (file->destination.keep > 1)
        TRY(rotate(file->destination.path, file->destination.keep));
    return new_file_commit(&file->file);
}
