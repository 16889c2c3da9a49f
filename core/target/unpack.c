#include "core/target/unpack.h"

#include <archive.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/mapped_file.h"
#include "core/base/temporary.h"
#include "core/limits.h"
#include "core/target/apport.h"
#include "core/target/file_kind.h"

enum {
    BLOCK = 1 << 17,
    LONGEST_MAGIC = 13,
};

struct unpacker {
    const char *path;
    struct progress *progress;
    FILE *source;
    bool is_apport;
    bool is_drained;
    struct text input; // the first bytes wait here, which were read to tell what it is
    bool has_input;

    struct archive *archive;

    int output;
    uint64_t written;
    uint64_t expected; // by the core's headers; 0 until they have been unpacked
};

static void unpacker_deinit(struct unpacker *unpacker)
{
    if (unpacker->archive)
        archive_read_free(unpacker->archive);
    if (unpacker->source)
        fclose(unpacker->source);
    text_deinit(&unpacker->input);
    close_indirect(&unpacker->output);
}

static void read_plain(struct unpacker *unpacker, size_t size)
{
    struct text *input = &unpacker->input;
    text_truncate(input, 0);
    text_repeat(input, '\0', size);
    if (!input->exhausted)
        text_truncate(input, fread(input->data, 1, size, unpacker->source));
}

static la_ssize_t supply(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct unpacker *unpacker = context;
    if (unpacker->is_apport)
        apport_read_core(unpacker->source, &unpacker->input);
    else if (!unpacker->has_input)
        read_plain(unpacker, BLOCK);
    unpacker->has_input = false;
    unpacker->is_drained = unpacker->input.length == 0;
    *bytes = unpacker->input.data;
    return unpacker->input.exhausted || ferror(unpacker->source)
               ? -1
               : (la_ssize_t)unpacker->input.length;
}

static struct error *damaged(const struct unpacker *unpacker)
{
    const char *reason = archive_error_string(unpacker->archive);
    TRY(text_check(&unpacker->input));
    return error_create(ERROR_CORRUPT, "%s is damaged, and cannot be unpacked (%s); copy it again",
                        unpacker->path, reason ? reason : "it could not be read");
}

static struct error *open_archive(struct unpacker *unpacker)
{
    read_plain(unpacker, LONGEST_MAGIC);
    TRY(text_check(&unpacker->input));
    struct bytes start = {(const uint8_t *)unpacker->input.data, unpacker->input.length};
    if (start.size == 0)
        return file_kind_require_core(unpacker->path, start);
    unpacker->has_input = true;
    unpacker->is_apport = file_kind_is_apport(start);
    if (unpacker->is_apport && !apport_find_core(unpacker->source))
        return error_create(ERROR_USAGE,
                            "%s is a crash report without a core; apport keeps none "
                            "that is too large, nor any of a Python exception",
                            unpacker->path);
    struct archive *archive = unpacker->archive = ALLOCATED(archive_read_new());
    struct archive_entry *entry;
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_raw(archive);
    bool is_open = archive_read_open(archive, unpacker, NULL, supply, NULL) == ARCHIVE_OK &&
                   archive_read_next_header(archive, &entry) == ARCHIVE_OK;
    return is_open ? NULL : damaged(unpacker);
}

static bool read_back(const struct unpacker *unpacker, uint64_t offset, size_t size, void *into)
{
    return offset <= unpacker->written && size <= unpacker->written - offset &&
           pread(unpacker->output, into, size, (off_t)offset) == (ssize_t)size;
}

// Nothing beyond what the headers describe is unpacked, so a small file cannot fill the disk with
// more than it says.
static struct error *read_extent(struct unpacker *unpacker)
{
    Elf64_Ehdr header;
    Elf64_Shdr first = {0};
    Elf64_Phdr segment;
    if (!read_back(unpacker, 0, sizeof(header), &header))
        return NULL;
    uint64_t end = max_u64(header.e_shoff, header.e_phoff);
    if (end > LIMIT_UNPACKED_SIZE)
        return limit_passed("bytes to unpack", LIMIT_UNPACKED_SIZE);
    if (header.e_phnum == PN_XNUM && !read_back(unpacker, header.e_shoff, sizeof(first), &first))
        return NULL;
    uint64_t count = header.e_phnum == PN_XNUM ? first.sh_info : header.e_phnum;
    if (count > LIMIT_SEGMENTS)
        return limit_passed("segments", LIMIT_SEGMENTS);
    end = max_u64(header.e_shoff + header.e_shnum * sizeof(first),
                  header.e_phoff + count * sizeof(segment));
    // From the last, so that it stops at once if the table is not all there yet.
    for (uint64_t i = count; i-- > 0;) {
        if (!read_back(unpacker, header.e_phoff + i * sizeof(segment), sizeof(segment), &segment))
            return NULL;
        if (segment.p_offset > LIMIT_UNPACKED_SIZE ||
            segment.p_filesz > LIMIT_UNPACKED_SIZE - segment.p_offset)
            return limit_passed("bytes to unpack", LIMIT_UNPACKED_SIZE);
        end = max_u64(end, segment.p_offset + segment.p_filesz);
    }
    unpacker->expected = max_u64(end, sizeof(header));
    return NULL;
}

static struct error *no_room(const struct unpacker *unpacker)
{
    return error_os(errno, "cannot unpack %s; set TMPDIR to a folder on a disk with room: %s",
                    unpacker->path, temporary_folder());
}

static struct error *write_sparsely(struct unpacker *unpacker, struct bytes block)
{
    struct bytes run;
    for (size_t at = 0; (run = bytes_next_used(block, at, SMALLEST_PAGE)).size > 0;) {
        at = (size_t)(run.data - block.data);
        ssize_t written =
            pwrite(unpacker->output, run.data, run.size, (off_t)(unpacker->written + at));
        if (written < 0)
            return no_room(unpacker);
        at += (size_t)written;
    }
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

static struct error *unpack_blocks(struct unpacker *unpacker)
{
    AUTO_FREE uint8_t *buffer = ALLOCATED(malloc(BLOCK));
    la_ssize_t size;
    // A read that fails gives nothing, so small ones lose little of a stream that was cut off.
    while ((size = archive_read_data(unpacker->archive, buffer, BLOCK)) > 0) {
        struct bytes block = {buffer, (size_t)size};
        if (unpacker->written == 0)
            TRY(file_kind_require_core(unpacker->path, block));
        if (unpacker->expected && unpacker->written >= unpacker->expected)
            return NULL;
        TRY(write_sparsely(unpacker, block));
        if (!unpacker->expected)
            TRY(error_wrap(read_extent(unpacker), "%s", unpacker->path));
        TRY(report_progress(unpacker, block.size));
    }
    TRY(progress_check(unpacker->progress));
    // A stream whose sum is wrong may have wrong bytes anywhere.
    return size < 0 && !unpacker->is_drained ? damaged(unpacker) : NULL;
}

static struct error *unpack(struct unpacker *unpacker, int *descriptor)
{
    unpacker->output = temporary_file_open();
    if (unpacker->output < 0)
        return no_room(unpacker);
    AUTO_PROGRESS struct progress *progress = progress_begin(unpacker->progress, "unpacking", 0);
    TRY(open_archive(unpacker));
    TRY(unpack_blocks(unpacker));
    *descriptor = unpacker->output;
    unpacker->output = -1;
    return NULL;
}

struct error *unpack_dump(const char *path, struct progress *progress, int *descriptor)
{
    CLEANUP(unpacker_deinit)
    struct unpacker unpacker = {.path = path, .progress = progress, .output = -1};
    const char *name = equal(path, "-") ? "/dev/stdin" : path;
    struct stat status;
    bool is_stream = equal(path, "-") ? fstat(STDIN_FILENO, &status) == 0 && !isatty(STDIN_FILENO)
                                      : stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    if (!is_stream) {
        AUTO_CLOSE int plain = -1;
        AUTO_MAPPED_FILE struct mapped_file file = {0};
        TRY(open_regular_file(name, &plain));
        TRY(mapped_file_init_from(&file, plain, name));
        if (!file_kind_is_packed(file.bytes)) {
            *descriptor = plain;
            plain = -1;
            return NULL;
        }
    }
    unpacker.source = equal(path, "-") ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");
    if (!unpacker.source)
        return error_os(errno, "cannot open %s", path);
    return unpack(&unpacker, descriptor);
}
