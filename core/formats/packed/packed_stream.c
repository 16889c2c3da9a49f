// zlib unpacks gzip, because libarchive does not check gzip's checksum. libarchive unpacks the
// other formats, and passes plain data through.

#include "core/formats/packed/packed_stream.h"

#include <archive.h>
#include <errno.h>
#include <zlib.h>

#include "core/files/mapped_file.h"
#include "core/formats/packed/apport.h"
#include "core/formats/packed/file_kind.h"
#include "core/formats/packed/gzip_members.h"

enum {
    BLOCK = 1 << 17,
    LONGEST_MAGIC = 13,
    GZIP_WINDOW = 16 + MAX_WBITS,
    GZIP_FIRST_BYTE = 0x1f,
};

struct packed_stream {
    const char *path;
    FILE *source;
    bool is_apport;
    bool is_zip;
    struct text input; // These are the latest bytes of the source.
    bool is_input_unused;
    bool is_drained;
    bool ended_early;

    struct archive *archive; // It is NULL for gzip.
    z_stream gzip;
    bool is_between_members;

    // While the file is mapped, its members are unpacked several at once.
    struct mapped_file mapped;
    struct gzip_members members;
    struct bytes unread; // This is the rest of the latest of those.
};

void packed_stream_destroy(struct packed_stream *stream)
{
    if (!stream)
        return;
    if (stream->archive)
        archive_read_free(stream->archive);
    else
        inflateEnd(&stream->gzip);
    gzip_members_deinit(&stream->members);
    mapped_file_deinit(&stream->mapped);
    fclose(stream->source);
    text_deinit(&stream->input);
    free(stream);
}

static struct error *check_source(const struct packed_stream *stream)
{
    TRY(text_check(&stream->input));
    return ferror(stream->source) ? error_os(errno, "cannot read %s", stream->path) : NULL;
}

static void read_source(struct packed_stream *stream, size_t size)
{
    struct text *input = &stream->input;
    if (stream->is_apport) {
        apport_read_core(stream->source, input);
        return;
    }
    text_truncate(input, 0);
    text_repeat(input, '\0', size);
    if (!input->exhausted)
        text_truncate(input, fread(input->data, 1, size, stream->source));
}

static struct bytes next_input(struct packed_stream *stream)
{
    if (!stream->is_input_unused)
        read_source(stream, BLOCK);
    stream->is_input_unused = false;
    stream->is_drained = stream->input.length == 0;
    return text_bytes(&stream->input);
}

static struct error *damaged(const struct packed_stream *stream, const char *reason)
{
    TRY(check_source(stream));
    return error_create(ERROR_CORRUPT, "%s is damaged, and cannot be unpacked (%s); copy it again",
                        stream->path, reason ? reason : "its data are not valid");
}

// What cannot be unpacked in that way, whatever the cause, is left to read_gzip().
static struct error *read_members(struct packed_stream *stream, uint8_t *buffer, size_t capacity,
                                  size_t *size)
{
    if (stream->unread.size == 0)
        TRY(gzip_members_next(&stream->members, &stream->unread));
    *size = min_u64(capacity, stream->unread.size);
    if (*size > 0) {
        memcpy(buffer, stream->unread.data, *size);
        stream->unread = bytes_slice(stream->unread, *size, SIZE_MAX);
        return NULL;
    }
    mapped_file_deinit(&stream->mapped);
    stream->is_between_members = stream->members.offset > 0;
    stream->is_input_unused = false;
    return fseeko(stream->source, (off_t)stream->members.offset, SEEK_SET) == 0
               ? NULL
               : error_os(errno, "cannot read %s", stream->path);
}

// A file may hold several members, as pigz and cat make them, and padding after the last.
static struct error *read_gzip(struct packed_stream *stream, uint8_t *buffer, size_t capacity,
                               size_t *size)
{
    if (stream->mapped.bytes.data)
        TRY(read_members(stream, buffer, capacity, size));
    if (stream->mapped.bytes.data)
        return NULL;
    z_stream *gzip = &stream->gzip;
    gzip->next_out = buffer;
    gzip->avail_out = (uInt)min_u64(capacity, BLOCK);
    while (gzip->next_out == buffer) {
        if (gzip->avail_in == 0) {
            struct bytes input = next_input(stream);
            TRY(check_source(stream));
            gzip->next_in = (Bytef *)input.data;
            gzip->avail_in = (uInt)input.size;
        }
        if (stream->is_between_members && (stream->is_drained || *gzip->next_in != GZIP_FIRST_BYTE))
            break;
        int status = inflate(gzip, Z_NO_FLUSH);
        stream->ended_early = status == Z_BUF_ERROR;
        if (stream->ended_early)
            break;
        stream->is_between_members = status == Z_STREAM_END;
        if (stream->is_between_members)
            inflateReset(gzip);
        else if (status != Z_OK)
            return status == Z_MEM_ERROR ? error_no_memory() : damaged(stream, gzip->msg);
    }
    *size = (size_t)(gzip->next_out - buffer);
    return NULL;
}

static la_ssize_t supply_archive(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct packed_stream *stream = context;
    struct bytes input = next_input(stream);
    *bytes = input.data;
    return stream->input.exhausted || ferror(stream->source) ? -1 : (la_ssize_t)input.size;
}

static struct error *read_archive(struct packed_stream *stream, uint8_t *buffer, size_t capacity,
                                  size_t *size)
{
    la_ssize_t count = archive_read_data(stream->archive, buffer, capacity);
    *size = count > 0 ? (size_t)count : 0;
    if (count >= 0)
        return NULL;
    const char *reason = archive_error_string(stream->archive);
    // Windows Explorer compresses a large file with Deflate64, which libarchive lacks.
    if (stream->is_zip && reason && strcasestr(reason, "compression method"))
        return error_create(ERROR_UNSUPPORTED,
                            "%s cannot be unpacked (%s); pipe it in: unzip -p FILE | coredig -",
                            stream->path, reason);
    if (archive_read_has_encrypted_entries(stream->archive) > 0)
        return error_create(ERROR_UNSUPPORTED, "%s is encrypted; unpack the dump from it",
                            stream->path);
    if (!stream->is_drained)
        return damaged(stream, reason);
    stream->ended_early = true;
    return check_source(stream);
}

struct error *packed_stream_read(struct packed_stream *stream, void *buffer, size_t capacity,
                                 size_t *size)
{
    *size = 0;
    for (size_t part = 1; part > 0 && *size < capacity && !stream->ended_early; *size += part) {
        uint8_t *rest = (uint8_t *)buffer + *size;
        TRY(stream->archive ? read_archive(stream, rest, capacity - *size, &part)
                            : read_gzip(stream, rest, capacity - *size, &part));
    }
    return NULL;
}

// A warning is about the file's name, which is not used.
static bool begin_file(struct archive *archive)
{
    struct archive_entry *entry;
    int status = archive_read_next_header(archive, &entry);
    return status == ARCHIVE_OK || status == ARCHIVE_WARN;
}

static struct error *open_archive(struct packed_stream *stream)
{
    struct archive *archive = stream->archive = ALLOCATED(archive_read_new());
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_xz(archive);
    if (stream->is_zip)
        archive_read_support_format_zip_streamable(archive);
    else
        archive_read_support_format_raw(archive);
    bool is_open = archive_read_open(archive, stream, NULL, supply_archive, NULL) == ARCHIVE_OK &&
                   begin_file(archive);
    return is_open ? NULL : damaged(stream, archive_error_string(archive));
}

bool packed_stream_next_file(struct packed_stream *stream)
{
    return stream->is_zip && !stream->ended_early && begin_file(stream->archive);
}

bool packed_stream_is_zip(const struct packed_stream *stream)
{
    return stream->is_zip;
}

static struct error *choose_format(struct packed_stream *stream)
{
    read_source(stream, LONGEST_MAGIC);
    TRY(check_source(stream));
    if (stream->input.length == 0)
        return file_kind_require_dump(stream->path, text_bytes(&stream->input));
    stream->is_zip = file_kind_is_zip(text_bytes(&stream->input));
    stream->is_apport = file_kind_is_apport(text_bytes(&stream->input));
    if (stream->is_apport && !apport_find_core(stream->source))
        return error_create(ERROR_USAGE,
                            "%s is a crash report without a core; apport keeps none "
                            "that is too large, nor any of a Python exception",
                            stream->path);
    if (stream->is_apport)
        read_source(stream, BLOCK);
    stream->is_input_unused = true;
    if (!file_kind_is_gzip(text_bytes(&stream->input)))
        return open_archive(stream);
    // A pipe cannot be mapped, and standard input may have been read from.
    if (!stream->is_apport && ftello(stream->source) == (off_t)stream->input.length &&
        !error_consume(
            mapped_file_init_from(&stream->mapped, fileno(stream->source), stream->path)))
        stream->members.file = stream->mapped.bytes;
    return inflateInit2(&stream->gzip, GZIP_WINDOW) == Z_OK ? NULL : error_no_memory();
}

struct error *packed_stream_create(FILE *source, const char *path, struct packed_stream **result)
{
    AUTO_PACKED_STREAM struct packed_stream *stream = calloc(1, sizeof(*stream));
    if (!stream) {
        fclose(source);
        return error_no_memory();
    }
    *stream = (struct packed_stream){.path = path, .source = source};
    TRY(choose_format(stream));
    *result = TAKE(stream);
    return NULL;
}

bool packed_stream_is_compressed(const struct packed_stream *stream)
{
    return !stream->archive || stream->is_zip ||
           archive_filter_code(stream->archive, 0) != ARCHIVE_FILTER_NONE;
}

bool packed_stream_ended_early(const struct packed_stream *stream)
{
    return stream->ended_early;
}
