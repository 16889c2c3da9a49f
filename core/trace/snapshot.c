// The pause is spent copying into memory that was faulted in beforehand, which is several times as
// fast as writing a file. What does not fit there is written during the pause.

#include "core/trace/snapshot.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/base/new_file.h"
#include "core/base/workers.h"
#include "core/target/core_file.h"
#include "core/target/headroom.h"
#include "core/target/live.h"
#include "core/target/procfs.h"
#include "core/trace/rest.h"
#include "core/trace/snapshot_plan.h"

// For what the process touches between the estimate and the pause.
#define BUFFER_SLACK (16 * MIB)

enum {
    DISK_BLOCK = 512
};

struct writer {
    struct program *program;
    const char *path;
    struct new_file file;
    struct snapshot_plan plan;
    struct text headers;
    uint8_t *buffer;
    size_t buffer_size;
    atomic_size_t next_piece;
    struct snapshot_result result;
};

static void writer_deinit(struct writer *writer)
{
    if (writer->buffer)
        munmap(writer->buffer, writer->buffer_size);
    text_deinit(&writer->headers);
    snapshot_plan_deinit(&writer->plan);
    new_file_deinit(&writer->file);
}

// coredig may share the process's cgroup, and the process must still have room to grow.
static struct error *prepare_buffer(struct writer *writer)
{
    uint64_t pid = writer->program->target->pid;
    struct process_usage usage;
    TRY(procfs_read_usage(pid, &usage));
    uint64_t size = align_up(usage.unbacked + BUFFER_SLACK, LARGEST_PIECE);
    if (size > min_u64(memory_headroom("", pid), memory_headroom("", (uint64_t)getpid())) / 2)
        return NULL;
    uint8_t *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        return NULL;
    writer->buffer = buffer;
    writer->buffer_size = size;
    madvise(buffer, size, MADV_HUGEPAGE);
    for (uint64_t offset = 0; offset < size; offset += writer->plan.page_size) {
        TRY(progress_check(writer->program->options.progress));
        buffer[offset] = 0;
    }
    return NULL;
}

static struct error *write_at(const struct writer *writer, uint64_t offset, struct bytes bytes)
{
    while (bytes.size > 0) {
        ssize_t written =
            pwrite(fileno(writer->file.stream), bytes.data, bytes.size, (off_t)offset);
        if (written < 0)
            return error_os(errno, "cannot write %s", writer->path);
        offset += (uint64_t)written;
        bytes = bytes_slice(bytes, (uint64_t)written, SIZE_MAX);
    }
    return NULL;
}

static bool is_zeros(struct bytes page)
{
    return page.data[0] == 0 && memcmp(page.data, page.data + 1, page.size - 1) == 0;
}

// Pages of zeros become holes.
static struct error *write_piece(const struct writer *writer, const struct piece *piece,
                                 const uint8_t *contents)
{
    struct bytes whole = {contents, piece->size};
    uint64_t page_size = writer->plan.page_size;
    for (uint64_t start = 0; start < whole.size;) {
        uint64_t end = start;
        while (end < whole.size && !is_zeros(bytes_slice(whole, end, page_size)))
            end += page_size;
        TRY(write_at(writer, writer->headers.length + piece->offset + start,
                     bytes_slice(whole, start, end - start)));
        start = end + page_size;
    }
    return NULL;
}

static struct error *capture_pieces(void *context, unsigned worker)
{
    (void)worker;
    struct writer *writer = context;
    AUTO_WINDOW struct window spare = {0};
    for (size_t i;
         (i = atomic_fetch_add(&writer->next_piece, 1)) < writer->plan.from_process.count;) {
        const struct piece *piece = &writer->plan.from_process.items[i];
        if (!piece->bytes)
            TRY(window_reserve(&spare, LARGEST_PIECE));
        uint8_t *into = piece->bytes ? (uint8_t *)piece->bytes : spare.buffer;
        size_t copied =
            live_target_copy(writer->program->target, piece->address, piece->size, into);
        if (copied < piece->size)
            return error_fault(
                piece->address + copied,
                "could not be read, so there is no snapshot; was the process killed?");
        if (!piece->bytes)
            TRY(write_piece(writer, piece, into));
        TRY(progress_advance(writer->program->options.progress, piece->size));
    }
    return NULL;
}

static struct error *capture(struct writer *writer)
{
    struct program *program = writer->program;
    struct snapshot_result *result = &writer->result;
    TRY(snapshot_plan_fill(&writer->plan, program));
    TRY(core_write_headers(program->target, &writer->plan.core, writer->plan.page_size,
                           &writer->headers));
    vector_each (piece, &writer->plan.from_process) {
        if (piece->size <= writer->buffer_size - result->buffered)
            piece->bytes = writer->buffer + result->buffered;
        *(piece->bytes ? &result->buffered : &result->streamed) += piece->size;
    }
    AUTO_PROGRESS struct progress *progress = progress_begin(
        program->options.progress, "copying memory", result->buffered + result->streamed);
    return workers_run(program->options.workers, capture_pieces, writer);
}

static struct error *write_rest(struct writer *writer)
{
    struct snapshot_result *result = &writer->result;
    AUTO_PROGRESS struct progress *progress =
        progress_begin(writer->program->options.progress, "writing the snapshot", result->buffered);
    TRY(write_at(writer, 0,
                 (struct bytes){(const uint8_t *)writer->headers.data, writer->headers.length}));
    vector_each (piece, &writer->plan.from_files)
        TRY(write_piece(writer, piece, piece->bytes));
    vector_each (piece, &writer->plan.from_process) {
        if (!piece->bytes)
            continue;
        TRY(write_piece(writer, piece, piece->bytes));
        TRY(progress_advance(progress, piece->size));
    }
    result->size = writer->headers.length + writer->plan.size;
    struct stat status;
    int descriptor = fileno(writer->file.stream);
    if (ftruncate(descriptor, (off_t)result->size) != 0 || fstat(descriptor, &status) != 0)
        return error_os(errno, "cannot write %s", writer->path);
    result->stored = (uint64_t)status.st_blocks * DISK_BLOCK;
    return new_file_commit(&writer->file);
}

struct error *snapshot_write(struct program *program, const struct snapshot_options *options,
                             struct snapshot_result *result, struct partial *partial)
{
    CLEANUP(writer_deinit) struct writer writer = {.program = program, .path = options->path};
    struct stat existing;
    if (stat(options->path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return error_create(ERROR_USAGE, "%s is not a regular file; name the file to write",
                            options->path);
    if (file_is_executable(options->path))
        return error_create(ERROR_REFUSED, "%s is a program, and would be lost; name another file",
                            options->path);
    TRY(new_file_init(&writer.file, options->path));
    if (!tracer_is_paused(program->tracer))
        TRY(process_refresh(program));
    TRY(snapshot_plan_init(&writer.plan, program));
    if (!options->stream && !options->stay_paused)
        TRY(prepare_buffer(&writer));

    bool had_to_run;
    uint64_t asked_ns = monotonic_ns();
    struct error *error = process_pause_at_rest(program, &had_to_run);
    if (!error && !program->is_at_rest && program_offers(program, is_collecting))
        partial_add(partial, 0, 0,
                    "the snapshot was taken in the middle of a collection, which would not finish");
    if (!error)
        error = capture(&writer);
    if (!options->stay_paused)
        process_release(program);
    writer.result.pause_ns = monotonic_ns() - max_u64(asked_ns, program->paused_at_ns);
    TRY(error);
    TRY(write_rest(&writer));
    *result = writer.result;
    return NULL;
}
