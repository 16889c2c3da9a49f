#include "core/formats/packed/unpack.h"

#include <elf.h>
#include <errno.h>
#include <sys/stat.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/files/mapped_file.h"
#include "core/files/temporary.h"
#include "core/formats/elf/core_header.h"
#include "core/formats/minidump/minidump.h"
#include "core/formats/packed/file_kind.h"
#include "core/formats/packed/packed_stream.h"

enum {
    BLOCK = 1 << 17
};

struct unpacker {
    const char *path;
    struct progress *progress;
    struct packed_stream *stream;

    int output;
    uint64_t written;
    uint64_t expected; // The dump's headers give this size. It is 0 until they are unpacked.
    bool is_minidump;
    bool is_measured;    // All of the minidump's lists have been unpacked, and are in that size.
    uint64_t bystanders; // So many bytes of an archive's other files have been read.
};

static void unpacker_deinit(struct unpacker *unpacker)
{
    packed_stream_destroy(unpacker->stream);
    close_indirect(&unpacker->output);
}

// Nothing beyond what the headers describe is unpacked, so a small file cannot fill the disk with
// more than it says.
static struct error *read_extent(struct unpacker *unpacker)
{
    AUTO_MAPPED_FILE struct mapped_file unpacked;
    struct core_header header;
    TRY(mapped_file_init_from(&unpacked, unpacker->output, unpacker->path));
    if (!core_header_read(unpacked.bytes, &header))
        return NULL;
    if (max_u64(header.elf.e_shoff, header.elf.e_phoff) > LIMIT_UNPACKED_SIZE)
        return limit_passed("bytes to unpack", LIMIT_UNPACKED_SIZE);
    if (header.is_count_inferred)
        return NULL;
    if (header.segment_count > LIMIT_SEGMENTS)
        return limit_passed("segments", LIMIT_SEGMENTS);
    uint64_t end = max_u64(header.elf.e_shoff + header.elf.e_shnum * sizeof(Elf64_Shdr),
                           core_header_list_end(&header));
    // The loop begins with the last segment, so that it stops at once if the table is not all there
    // yet.
    for (uint64_t i = header.segment_count; i-- > 0;) {
        Elf64_Phdr segment;
        if (!core_header_segment(&header, unpacked.bytes, i, &segment))
            return NULL;
        if (segment.p_offset > LIMIT_UNPACKED_SIZE ||
            segment.p_filesz > LIMIT_UNPACKED_SIZE - segment.p_offset)
            return limit_passed("bytes to unpack", LIMIT_UNPACKED_SIZE);
        end = max_u64(end, segment.p_offset + segment.p_filesz);
    }
    unpacker->expected = max_u64(end, sizeof(header.elf));
    return NULL;
}

// A minidump's strings and contexts may follow all that its lists describe, so it is unpacked to
// its end. Only that surplus is bounded.
static struct error *measure_minidump(struct unpacker *unpacker)
{
    if (!unpacker->is_measured && unpacker->written >= unpacker->expected) {
        AUTO_MAPPED_FILE struct mapped_file unpacked;
        struct minidump dump;
        TRY(mapped_file_init_from(&unpacked, unpacker->output, unpacker->path));
        TRY(minidump_init(&dump, unpacked.bytes));
        minidump_measure_memory(&dump);
        unpacker->expected = dump.extent;
        unpacker->is_measured = dump.extent <= unpacker->written;
    }
    if (unpacker->expected > LIMIT_UNPACKED_SIZE)
        return limit_passed("bytes to unpack", LIMIT_UNPACKED_SIZE);
    return unpacker->written > unpacker->expected + LIMIT_UNPACKED_SURPLUS
               ? limit_passed("bytes after the dump", LIMIT_UNPACKED_SURPLUS)
               : NULL;
}

static struct error *no_room(const struct unpacker *unpacker)
{
    return error_os(errno, "cannot unpack %s; set TMPDIR to a folder on a disk with room: %s",
                    unpacker->path, temporary_folder());
}

static struct error *write_sparsely(struct unpacker *unpacker, struct bytes block)
{
    if (!temporary_file_write(unpacker->output, unpacker->written, block))
        return no_room(unpacker);
    unpacker->written += block.size;
    return ftruncate(unpacker->output, (off_t)unpacker->written) == 0 ? NULL : no_room(unpacker);
}

// A pipe has no size, but the core's headers give one.
static struct error *report_progress(struct unpacker *unpacker, uint64_t unpacked)
{
    if (unpacker->progress->depth == 1)
        unpacker->progress->total = unpacker->expected;
    return progress_advance(unpacker->progress, unpacked);
}

// The checksum comes last, so what follows the core in a compressed stream is read too.
static struct error *skip_surplus(struct unpacker *unpacker, uint8_t *buffer)
{
    size_t size = packed_stream_is_compressed(unpacker->stream) ? BLOCK : 0;
    for (uint64_t skipped = 0; size > 0; skipped += size) {
        if (skipped > LIMIT_UNPACKED_SURPLUS)
            return error_wrap(limit_passed("bytes after the core", LIMIT_UNPACKED_SURPLUS), "%s",
                              unpacker->path);
        TRY(packed_stream_read(unpacker->stream, buffer, BLOCK, &size));
    }
    return NULL;
}

// This reads an archive's files, from the current one on, until the block has the start of a dump.
// It leaves the block empty if there is none.
static struct error *find_dump(struct unpacker *unpacker, uint8_t *buffer, struct bytes *block)
{
    do {
        TRY(packed_stream_read(unpacker->stream, buffer, BLOCK, &block->size));
        if (file_kind_is_dump(*block))
            return NULL;
        while (block->size > 0) {
            unpacker->bystanders += block->size;
            if (unpacker->bystanders > LIMIT_ARCHIVED_FILES)
                return error_create(ERROR_REFUSED,
                                    "%s has more than %" PRIu64 " GiB of files that are no dump, "
                                    "which is coredig's limit; unpack the dump from it",
                                    unpacker->path, LIMIT_ARCHIVED_FILES >> 30);
            TRY(progress_check(unpacker->progress));
            TRY(packed_stream_read(unpacker->stream, buffer, BLOCK, &block->size));
        }
    } while (packed_stream_next_file(unpacker->stream));
    return NULL;
}

static struct error *read_first_block(struct unpacker *unpacker, uint8_t *buffer,
                                      struct bytes *block)
{
    if (!packed_stream_is_zip(unpacker->stream))
        return packed_stream_read(unpacker->stream, buffer, BLOCK, &block->size);
    TRY(find_dump(unpacker, buffer, block));
    if (block->size > 0)
        return NULL;
    if (packed_stream_ended_early(unpacker->stream))
        return error_create(ERROR_CORRUPT,
                            "%s is a zip archive that is cut off before any dump; copy it again",
                            unpacker->path);
    return error_create(ERROR_USAGE,
                        "%s is a zip archive that has no core dump or minidump; if one in it is "
                        "packed again, unpack that",
                        unpacker->path);
}

static struct error *refuse_second_dump(struct unpacker *unpacker, uint8_t *buffer)
{
    struct bytes block = {buffer, 0};
    if (packed_stream_next_file(unpacker->stream))
        TRY(find_dump(unpacker, buffer, &block));
    return block.size == 0 ? NULL
                           : error_create(ERROR_USAGE,
                                          "%s has more than one dump; pipe the one you mean in: "
                                          "unzip -p FILE NAME | coredig -",
                                          unpacker->path);
}

static struct error *unpack_blocks(struct unpacker *unpacker, bool *is_unverified)
{
    AUTO_FREE uint8_t *buffer = ALLOCATED(malloc(BLOCK));
    struct bytes block = {buffer, 0};
    TRY(read_first_block(unpacker, buffer, &block));
    if (block.size > 0)
        TRY(file_kind_require_dump(unpacker->path, block));
    unpacker->is_minidump = minidump_matches(block);
    bool is_core = bytes_start_with(block, (struct bytes){(const uint8_t *)ELFMAG, SELFMAG});
    while (block.size > 0) {
        TRY(write_sparsely(unpacker, block));
        if (unpacker->is_minidump)
            TRY(error_wrap(measure_minidump(unpacker), "%s", unpacker->path));
        else if (is_core && !unpacker->expected)
            TRY(error_wrap(read_extent(unpacker), "%s", unpacker->path));
        else if (unpacker->written > LIMIT_UNPACKED_SIZE)
            return error_wrap(limit_passed("bytes to unpack", LIMIT_UNPACKED_SIZE), "%s",
                              unpacker->path);
        TRY(report_progress(unpacker, block.size));
        if (!unpacker->is_minidump && unpacker->expected &&
            unpacker->written >= unpacker->expected) {
            TRY(skip_surplus(unpacker, buffer));
            break;
        }
        TRY(packed_stream_read(unpacker->stream, buffer, BLOCK, &block.size));
    }
    *is_unverified = packed_stream_ended_early(unpacker->stream);
    TRY(progress_check(unpacker->progress));
    return refuse_second_dump(unpacker, buffer);
}

static struct error *unpack(const char *path, struct progress *progress, int *descriptor,
                            bool *is_unverified)
{
    CLEANUP(unpacker_deinit)
    struct unpacker unpacker = {
        .path = path, .progress = progress, .output = temporary_file_open()};
    if (unpacker.output < 0)
        return no_room(&unpacker);
    FILE *source = string_equal(path, "-") ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");
    if (!source)
        return error_os(errno, "cannot open %s", path);
    AUTO_PROGRESS struct progress *shown = progress_begin(progress, "unpacking", 0);
    TRY(packed_stream_create(source, path, &unpacker.stream));
    TRY(unpack_blocks(&unpacker, is_unverified));
    *descriptor = unpacker.output;
    unpacker.output = -1;
    return NULL;
}

struct error *unpack_dump(const char *path, struct progress *progress, int *descriptor,
                          bool *is_unverified)
{
    const char *name = string_equal(path, "-") ? "/dev/stdin" : path;
    struct stat status;
    bool is_stream = string_equal(path, "-")
                         ? fstat(STDIN_FILENO, &status) == 0 && !isatty(STDIN_FILENO)
                         : stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    *is_unverified = false;
    if (!is_stream) {
        AUTO_CLOSE int plain = -1;
        AUTO_MAPPED_FILE struct mapped_file file = {0};
        TRY(file_open_regular(name, &plain));
        TRY(mapped_file_init_from(&file, plain, name));
        if (!file_kind_is_packed(file.bytes)) {
            *descriptor = plain;
            plain = -1;
            return NULL;
        }
    }
    return unpack(path, progress, descriptor, is_unverified);
}
