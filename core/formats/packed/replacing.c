#include "core/formats/packed/replacing.h"

#include <elf.h>
#include <errno.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/formats/elf/core_format.h"
#include "core/formats/elf/core_header.h"
#include "core/formats/elf/elf_note.h"
#include "core/formats/packed/file_kind.h"
#include "core/formats/packed/packed_stream.h"

// A snapshot's headers and notes are far smaller, even with the most threads that are allowed.
#define LARGEST_HEADERS (512 * MIB)

struct existing_file {
    struct packed_stream *stream;
    struct text start; // This is what has been unpacked so far.
};

static void existing_file_deinit(struct existing_file *file)
{
    packed_stream_destroy(file->stream);
    text_deinit(&file->start);
}

// This gives the first `size` bytes, or fewer if the file has no more or is damaged.
static struct bytes read_start(struct existing_file *file, uint64_t size)
{
    char block[SMALLEST_PAGE];
    size_t count = 1;
    while (file->start.length < min_u64(size, LARGEST_HEADERS) && !file->start.exhausted &&
           count > 0 &&
           !error_consume(packed_stream_read(file->stream, block, sizeof(block), &count)))
        text_append_bytes(&file->start, block, count);
    return bytes_slice(text_bytes(&file->start), 0, size);
}

static bool read_at(struct existing_file *file, uint64_t offset, size_t size, void *into)
{
    struct bytes found = bytes_slice(read_start(file, offset + size), offset, size);
    if (found.size == size)
        memcpy(into, found.data, size);
    return found.size == size;
}

// Every snapshot has its notes right after the list of segments, and its own among them.
static bool is_snapshot(struct existing_file *file)
{
    struct core_header header;
    Elf64_Phdr first;
    struct bytes start = read_start(file, SMALLEST_PAGE);
    if (!core_header_read(start, &header) || header.elf.e_type != ET_CORE ||
        !core_header_segment(&header, start, 0, &first) || first.p_type != PT_NOTE ||
        first.p_offset > LARGEST_HEADERS)
        return false;
    struct bytes headers = read_start(file, first.p_offset + first.p_filesz);
    struct cursor notes = cursor_at(headers, first.p_offset);
    struct elf_note note;
    return elf_note_next(&notes, SNAPSHOT_NOTE_OWNER, &note);
}

// An export begins with an empty stack trace, where the JVM's own dumps begin with their strings.
static bool is_heap_export(struct existing_file *file)
{
    static const char format[] = "JAVA PROFILE 1.0.2";
    static const char empty_trace[] = "\5\0\0\0\0\0\0\0\14\0\0\0\1\0\0\0\0\0\0\0\0";
    char found[sizeof(empty_trace) - 1];
    return read_at(file, sizeof(format) + sizeof(uint32_t) + sizeof(uint64_t), sizeof(found),
                   found) &&
           memcmp(found, empty_trace, sizeof(found)) == 0 && string_equal(file->start.data, format);
}

static const char *name_precious_contents(struct existing_file *file, enum output_kind kind)
{
    if (packed_stream_is_zip(file->stream))
        return "a zip archive";
    struct bytes start = read_start(file, SMALLEST_PAGE);
    const char *name = file_kind_name_precious(start);
    // What cannot be unpacked, ends too soon to be told, or is packed twice, may be a dump.
    if (start.size == 0 || (!name && packed_stream_ended_early(file->stream)) ||
        file_kind_is_packed(start))
        return "a packed file";
    bool is_own = (kind == OUTPUT_SNAPSHOT && is_snapshot(file)) ||
                  (kind == OUTPUT_HEAP_EXPORT && is_heap_export(file));
    return is_own ? NULL : name;
}

static struct error *would_be_lost(const char *path, const char *what)
{
    return error_create(ERROR_REFUSED,
                        "%s is %s, and would be lost; name another file, or remove that one", path,
                        what);
}

struct error *output_check_replaceable(const char *path, enum output_kind kind)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return S_ISBLK(status.st_mode) ? would_be_lost(path, "a disk") : NULL;
    FILE *source = fopen(path, "re");
    if (!source)
        return error_os(errno, "%s may be a dump, so name another file; it cannot be read", path);
    CLEANUP(existing_file_deinit) struct existing_file file = {0};
    TRY(error_keep_fatal(packed_stream_create(source, path, &file.stream)));
    const char *name = file.stream ? name_precious_contents(&file, kind) : "a packed file";
    TRY(text_check(&file.start));
    return name ? would_be_lost(path, name) : NULL;
}
