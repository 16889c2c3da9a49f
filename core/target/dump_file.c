#include <elf.h>
#include <errno.h>

#include "core/formats/packed/framed_file.h"
#include "core/formats/packed/unpack.h"
#include "core/target/dump_format.h"

#define CACHE_LINE 64
#define STREAMED_PIECE (128 * KIB)

// Only the reader of cores asks for each part before it reads it. A file whose first frame has no
// checksum, or a wrong one, is left to be unpacked as a whole.
static struct error *open_frames(struct dump_file *file)
{
    TRY(framed_file_open(file->path, &file->frames));
    if (!file->frames)
        return NULL;
    struct bytes all = framed_file_bytes(file->frames);
    struct bytes start = bytes_slice(all, 0, SMALLEST_PAGE);
    if (!error_consume(framed_file_unpack(file->frames, start)) &&
        bytes_start_with(start, (struct bytes){(const uint8_t *)ELFMAG, SELFMAG}))
        file->mapped.bytes = all;
    else
        framed_file_destroy(TAKE(file->frames));
    return NULL;
}

struct error *dump_file_init(struct dump_file *file, const char *path, struct progress *progress)
{
    *file = (struct dump_file){.path = path, .descriptor = -1};
    TRY(open_frames(file));
    if (file->frames)
        return NULL;
    TRY(unpack_dump(path, progress, &file->descriptor, &file->is_unverified));
    return mapped_file_init_from(&file->mapped, file->descriptor, path);
}

void dump_file_deinit(struct dump_file *file)
{
    if (file->frames)
        framed_file_destroy(file->frames);
    else
        mapped_file_deinit(&file->mapped);
    close_indirect(&file->descriptor);
}

struct dump_file dump_file_take(struct dump_file *file)
{
    struct dump_file taken = *file;
    *file = (struct dump_file){.path = taken.path, .descriptor = -1};
    return taken;
}

struct error *dump_file_require(const struct dump_file *file, struct bytes part)
{
    return file->frames ? framed_file_unpack(file->frames, part) : NULL;
}

// The copy begins at the start of a cache line, which is quicker. If the read fails, the window
// stays in the mapping, where the cause will show.
struct error *dump_file_stream(const struct dump_file *file, struct window *window)
{
    if (UNLIKELY(file->frames))
        return framed_file_fill(file->frames, window);
    if (!window->is_streamed || window->bytes.size <= SMALLEST_PAGE)
        return NULL;
    uint64_t start = (uint64_t)(window->bytes.data - file->mapped.bytes.data);
    size_t lead = start % CACHE_LINE;
    size_t size = min_u64(window->bytes.size, STREAMED_PIECE - lead);
    struct bytes mapped = window->bytes;
    TRY(window_reserve(window, STREAMED_PIECE));
    bool is_copied = pread(file->descriptor, window->buffer, lead + size, (off_t)(start - lead)) ==
                     (ssize_t)(lead + size);
    window->bytes = is_copied ? (struct bytes){window->buffer + lead, size} : mapped;
    return NULL;
}

struct address_range dump_file_find_stored(const struct dump_file *file, const uint8_t *bytes,
                                           struct address_range range)
{
    if (file->frames)
        return range;
    off_t offset = (off_t)(bytes - file->mapped.bytes.data);
    off_t data = lseek(file->descriptor, offset, SEEK_DATA);
    if (data < 0)
        return errno == ENXIO ? (struct address_range){range.end, range.end} : range;
    off_t hole = lseek(file->descriptor, data, SEEK_HOLE);
    uint64_t size = range.end - range.start;
    return (struct address_range){
        range.start + min_u64((uint64_t)(data - offset), size),
        hole > data ? range.start + min_u64((uint64_t)(hole - offset), size) : range.end};
}
