// The pause is spent copying into memory that was faulted in beforehand, which is several times as
// fast as writing a file. What does not fit there is written during the pause.

#include "core/snapshot/snapshot.h"

#include <sys/mman.h>

#include "core/base/workers.h"
#include "core/snapshot/plan.h"
#include "core/target/linux/headroom.h"
#include "core/target/linux/live.h"
#include "core/target/linux/procfs.h"
#include "core/trace/rest.h"

// The slack is for what the process touches between the estimate and the pause.
#define BUFFER_SLACK (16 * MIB)

struct writer {
    struct program *program;
    struct snapshot_file file;
    struct snapshot_plan plan;
    struct text headers;
    uint8_t *buffer;
    size_t buffer_size;
    atomic_size_t next_piece;
    bool is_written;
    struct snapshot_result result;
};

static void writer_deinit(struct writer *writer)
{
    if (writer->buffer)
        munmap(writer->buffer, writer->buffer_size);
    text_deinit(&writer->headers);
    snapshot_plan_deinit(&writer->plan);
    snapshot_file_deinit(&writer->file);
}

// coredig may share the process's cgroup, and the process must still have room to grow.
static uint64_t memory_allowed(uint64_t pid)
{
    return min_u64(memory_headroom("", pid), memory_headroom("", (uint64_t)getpid())) / 2;
}

static struct error *prepare_buffer(struct writer *writer)
{
    uint64_t pid = writer->program->target->pid;
    struct process_usage usage;
    TRY(procfs_read_usage(pid, &usage));
    // The kernel counts a page of shared memory once for each mapping that has it.
    uint64_t shared;
    TRY(snapshot_count_shared(writer->program->target, &shared));
    usage.unbacked -= usage.shared - min_u64(usage.shared, shared);
    uint64_t size = align_up(usage.unbacked + BUFFER_SLACK, LARGEST_PIECE);
    if (size > writer->file.memory_allowed)
        return NULL;
    uint8_t *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        return NULL;
    writer->buffer = buffer;
    writer->buffer_size = size;
    writer->file.memory_allowed -= size / 2;
    madvise(buffer, size, MADV_HUGEPAGE);
    for (uint64_t offset = 0; offset < size; offset += writer->plan.page_size) {
        TRY(progress_check(writer->program->options.progress));
        buffer[offset] = 0;
    }
    return NULL;
}

// Pages of zeros become holes.
static struct error *write_piece(struct writer *writer, const struct piece *piece,
                                 const uint8_t *contents)
{
    struct bytes whole = {contents, piece->size};
    struct bytes run;
    snapshot_file_align(&writer->file, writer->headers.length + piece->offset, piece->address);
    for (size_t at = 0; (run = bytes_next_used(whole, at, writer->plan.page_size)).size > 0;
         at += run.size) {
        at = (size_t)(run.data - whole.data);
        TRY(snapshot_file_write(&writer->file, writer->headers.length + piece->offset + at, run));
    }
    return NULL;
}

// This copies a piece into its place in the buffer, or else through the spare window to the file.
static struct error *capture_piece(struct writer *writer, const struct piece *piece,
                                   struct window *spare)
{
    if (!piece->bytes)
        TRY(window_reserve(spare, LARGEST_PIECE));
    uint8_t *into = piece->bytes ? (uint8_t *)piece->bytes : spare->buffer;
    size_t copied = live_target_copy(writer->program->target, piece->address, piece->size, into);
    if (copied < piece->size)
        return error_fault(piece->address + copied,
                           "could not be read, so there is no snapshot; was the process killed?");
    if (!piece->bytes)
        TRY(write_piece(writer, piece, into));
    return progress_advance(writer->program->options.progress, piece->size);
}

static struct error *capture_pieces(void *context, unsigned worker)
{
    (void)worker;
    struct writer *writer = context;
    AUTO_WINDOW struct window spare = {0};
    for (size_t i;
         (i = atomic_fetch_add(&writer->next_piece, 1)) < writer->plan.from_process.count;)
        TRY(capture_piece(writer, &writer->plan.from_process.items[i], &spare));
    return NULL;
}

// This writes, in the file's order, whatever has not been written. With `captures` the process is
// paused, and its pieces, which then have no place in the buffer, are captured on the way.
static struct error *write_in_order(struct writer *writer, bool captures)
{
    const struct snapshot_plan *plan = &writer->plan;
    AUTO_WINDOW struct window spare = {0};
    size_t next_file = 0;
    TRY(snapshot_file_write(&writer->file, 0, text_bytes(&writer->headers)));
    for (size_t i = 0; i <= plan->from_process.count; i++) {
        const struct piece *piece =
            i < plan->from_process.count ? &plan->from_process.items[i] : NULL;
        for (; next_file < plan->from_files.count; next_file++) {
            const struct piece *file = &plan->from_files.items[next_file];
            if (piece && file->offset > piece->offset)
                break;
            TRY(write_piece(writer, file, file->bytes));
        }
        if (piece && captures) {
            TRY(capture_piece(writer, piece, &spare));
        } else if (piece && piece->bytes) {
            TRY(write_piece(writer, piece, piece->bytes));
            TRY(progress_advance(writer->program->options.progress, piece->size));
        }
    }
    writer->is_written = true;
    return NULL;
}

static struct error *capture(struct writer *writer)
{
    struct program *program = writer->program;
    struct snapshot_result *result = &writer->result;
    bool is_sequential = snapshot_file_is_sequential(&writer->file);
    writer->plan.has_holes = !is_sequential;
    TRY(snapshot_plan_fill(&writer->plan, program));
    TRY(core_write_headers(program->target, &writer->plan.core, writer->plan.page_size,
                           &writer->headers));
    vector_each (piece, &writer->plan.from_process)
        result->streamed += piece->size;
    AUTO_PROGRESS struct progress *progress =
        progress_begin(program->options.progress, "copying memory", result->streamed);
    if (is_sequential && result->streamed > writer->buffer_size)
        return write_in_order(writer, true);
    vector_each (piece, &writer->plan.from_process) {
        if (piece->size > writer->buffer_size - result->buffered)
            continue;
        piece->bytes = writer->buffer + result->buffered;
        result->buffered += piece->size;
        result->streamed -= piece->size;
    }
    return workers_run(program->options.workers, capture_pieces, writer);
}

static struct error *write_rest(struct writer *writer)
{
    struct snapshot_result *result = &writer->result;
    AUTO_PROGRESS struct progress *progress =
        progress_begin(writer->program->options.progress, "writing the snapshot", result->buffered);
    if (!writer->is_written)
        TRY(write_in_order(writer, false));
    result->size = writer->headers.length + writer->plan.size;
    TRY(snapshot_file_finish(&writer->file, result->size));
    result->stored = writer->file.stored;
    return NULL;
}

static struct error *writer_init(struct writer *writer, struct program *program,
                                 const struct snapshot_options *options)
{
    writer->program = program;
    TRY(snapshot_file_init(&writer->file, &options->destination,
                           memory_allowed(program->target->pid), program));
    if (!tracer_is_paused(program->tracer))
        TRY(process_refresh(program));
    return snapshot_plan_init(&writer->plan, program);
}

struct error *snapshot_prepare(struct program *program, const struct snapshot_options *options)
{
    CLEANUP(writer_deinit) struct writer writer = {0};
    bool collecting;
    TRY(writer_init(&writer, program, options));
    return program_offers(program, live.is_collecting)
               ? error_keep_fatal(
                     program->runtime.live.is_collecting(program->instance, &collecting))
               : NULL;
}

struct error *snapshot_write(struct program *program, const struct snapshot_options *options,
                             struct snapshot_result *result, struct partial *partial)
{
    CLEANUP(writer_deinit) struct writer writer = {0};
    TRY(writer_init(&writer, program, options));
    if (!options->stream && !options->stay_paused)
        TRY(prepare_buffer(&writer));

    bool had_to_run;
    uint64_t asked_ns = monotonic_ns();
    struct error *error = process_pause_at_rest(program, &had_to_run);
    if (!error && !program->is_at_rest && program_offers(program, live.is_collecting))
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
