#include "core/snapshot/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <zstd.h>

#include "core/base/text.h"
#include "core/formats/packed/replacing.h"

// A frame has from a quarter to twice this many bytes, unless it is the last.
#define FRAME_SIZE (256 * KIB)

enum {
    POLL_MS = 100,
    STALL_SECONDS = 30,
    PAUSED_STALL_SECONDS = 1,
    ZEROS_AT_ONCE = 1 << 16,
    COMPRESSION_LEVEL = 1,
};

static const char *name_of(const struct snapshot_file *file)
{
    return file->destination.path ? file->destination.path : "the snapshot";
}

// A reader that stalls is not waited for, least of all while the process is paused.
static struct error *await_reader(const struct snapshot_file *file)
{
    unsigned seconds = tracer_is_paused(file->tracer) ? PAUSED_STALL_SECONDS : STALL_SECONDS;
    uint64_t deadline_ns = monotonic_ns() + seconds * NS_PER_SECOND;
    struct pollfd pipe = {.fd = file->descriptor, .events = POLLOUT};
    while (poll(&pipe, 1, POLL_MS) <= 0) {
        TRY(progress_check(file->progress));
        if (monotonic_ns() > deadline_ns)
            return error_create(ERROR_REFUSED,
                                "nothing has read the snapshot for %u s, so it was given up; "
                                "write it to a file, or give it a reader that keeps reading",
                                seconds);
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

static struct error *check_zstd(const struct snapshot_file *file, size_t result)
{
    return ZSTD_isError(result) ? error_create(ERROR_OS, "cannot compress %s: %s", name_of(file),
                                               ZSTD_getErrorName(result))
                                : NULL;
}

// libarchive could compress too, but it writes no checksum.
static struct error *start_compressor(struct snapshot_file *file)
{
    file->compressor = ALLOCATED(ZSTD_createCCtx());
    file->compressed = ALLOCATED(malloc(ZSTD_CStreamOutSize()));
    TRY(vector_push(&file->frames, (struct frame_place){0}));
    TRY(check_zstd(file, ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_compressionLevel,
                                                COMPRESSION_LEVEL)));
    return check_zstd(file, ZSTD_CCtx_setParameter(file->compressor, ZSTD_c_checksumFlag, true));
}

static struct error *compress(struct snapshot_file *file, struct bytes bytes,
                              ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {bytes.data, bytes.size, 0};
    size_t unwritten;
    do {
        ZSTD_outBuffer output = {file->compressed, ZSTD_CStreamOutSize(), 0};
        unwritten = ZSTD_compressStream2(file->compressor, &output, &input, directive);
        TRY(check_zstd(file, unwritten));
        TRY(store(file, 0, (struct bytes){file->compressed, output.pos}));
    } while (directive == ZSTD_e_end ? unwritten > 0 : input.pos < input.size);
    return NULL;
}

// "app.core.zst" becomes "app.2.core.zst".
static struct error *append_numbered(struct text *name, const char *path, uint64_t age)
{
    const char *extension = strchrnul(path_basename(path) + 1, '.');
    text_append_bytes(name, path, (size_t)(extension - path));
    if (age > 0)
        text_format(name, ".%" PRIu64, age);
    text_append(name, extension);
    return text_check(name);
}

static struct error *create(struct snapshot_file *file, const char *path)
{
    if (path_is_stream(path))
        return error_create(ERROR_USAGE,
                            "%s is not a regular file; name the file to write, or - for standard "
                            "output",
                            path);
    TRY(new_file_init(&file->file, path));
    file->descriptor = fileno(file->file.stream);
    for (uint64_t age = 0; age < file->destination.keep; age++) {
        AUTO_TEXT struct text name = {0};
        TRY(append_numbered(&name, file->file.place, age));
        TRY(output_check_replaceable(name.data, OUTPUT_SNAPSHOT));
    }
    return NULL;
}

struct error *snapshot_file_init(struct snapshot_file *file,
                                 const struct snapshot_destination *destination,
                                 uint64_t memory_allowed, const struct program *program)
{
    *file = (struct snapshot_file){.destination = *destination,
                                   .progress = program->options.progress,
                                   .tracer = program->tracer,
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
    ZSTD_freeCCtx(file->compressor);
    free(file->compressed);
    vector_deinit(&file->frames);
    new_file_deinit(&file->file);
}

void snapshot_file_align(struct snapshot_file *file, uint64_t offset, uint64_t address)
{
    if (file->compressor)
        file->phase = (offset - address) % FRAME_SIZE;
}

static struct error *end_frame(struct snapshot_file *file)
{
    if (file->position == vector_last(&file->frames)->start)
        return NULL;
    TRY(compress(file, (struct bytes){0}, ZSTD_e_end));
    return vector_push(&file->frames, (struct frame_place){file->position, file->stored});
}

static struct error *append(struct snapshot_file *file, struct bytes bytes)
{
    if (!file->compressor) {
        file->position += bytes.size;
        return store(file, 0, bytes);
    }
    while (bytes.size > 0) {
        uint64_t start = vector_last(&file->frames)->start;
        uint64_t end = max_u64(start + FRAME_SIZE / 4, file->position);
        end = min_u64(end + (file->phase - end) % FRAME_SIZE, start + 2 * FRAME_SIZE);
        struct bytes part = bytes_slice(bytes, 0, end - file->position);
        TRY(compress(file, part, ZSTD_e_continue));
        file->position += part.size;
        if (file->position == end)
            TRY(end_frame(file));
        bytes = bytes_slice(bytes, part.size, SIZE_MAX);
    }
    return NULL;
}

static struct error *finish_frames(struct snapshot_file *file)
{
    AUTO_TEXT struct text table = {0};
    TRY(end_frame(file));
    text_append_seek_table(&table, &file->frames);
    TRY(text_check(&table));
    return store(file, 0, text_bytes(&table));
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

static struct error *rotate(const char *path, uint64_t keep)
{
    for (uint64_t age = keep - 1; age > 0; age--) {
        AUTO_TEXT struct text newer = {0};
        AUTO_TEXT struct text older = {0};
        TRY(append_numbered(&newer, path, age - 1));
        TRY(append_numbered(&older, path, age));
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
        TRY(finish_frames(file));
    if (!file->destination.path)
        return NULL;
    // The oldest snapshot goes only once the newest is safe.
    TRY(new_file_sync(&file->file));
    TRY(rotate(file->file.place, file->destination.keep));
    return new_file_commit(&file->file);
}
