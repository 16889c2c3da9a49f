#include "core/formats/pdb/msf.h"

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0"
#define DELETED_STREAM UINT32_MAX

enum {
    SMALLEST_BLOCK = 512,
    BLOCK_SIZE_OFFSET = 32,
    BLOCK_COUNT_OFFSET = 40,
    DIRECTORY_SIZE_OFFSET = 44,
    DIRECTORY_MAP_OFFSET = 52,
};

struct error *msf_damaged(const struct msf *msf, const char *part)
{
    return error_create(ERROR_CORRUPT, "%s is damaged in %s; copy it again from the build",
                        msf->path, part);
}

static bool starts_with(struct bytes bytes, const char *prefix)
{
    return bytes_start_with(bytes, (struct bytes){(const uint8_t *)prefix, strlen(prefix)});
}

static struct error *refuse_other_format(const struct msf *msf)
{
    const char *cause = "is not a PDB; use the one that the linker wrote with /DEBUG:FULL";
    if (starts_with(msf->bytes, "BSJB"))
        cause = "is a portable PDB, which describes an assembly's IL and no native code; use the "
                "one that the linker wrote";
    else if (starts_with(msf->bytes, "Microsoft C/C++ program database 2"))
        cause = "has the format of Visual C++ 6, which coredig does not read";
    else if (starts_with(msf->bytes, "Microsoft MSFZ"))
        cause = "is a compressed PDB (MSFZ), which coredig does not read; use the one that the "
                "linker wrote";
    else if (starts_with(msf->bytes, "MSCF"))
        cause = "is a cabinet; unpack the PDB from it with cabextract";
    return error_create(ERROR_UNSUPPORTED, "%s %s", msf->path, cause);
}

static uint64_t count_blocks(const struct msf *msf, uint64_t size)
{
    return align_up(size, msf->block_size) / msf->block_size;
}

static uint64_t block_offset(const struct msf *msf, const uint8_t *blocks, uint64_t index)
{
    return (uint64_t)load_u32(blocks + index * sizeof(uint32_t)) * msf->block_size;
}

// Blocks that follow one another in the file are read in place.
static struct error *join_blocks(struct msf *msf, const uint8_t *blocks, uint64_t size,
                                 struct bytes *bytes)
{
    uint64_t count = count_blocks(msf, size);
    bool is_contiguous = true;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t offset = block_offset(msf, blocks, i);
        if (offset + msf->block_size > msf->bytes.size)
            return msf_damaged(msf, "its directory of streams");
        is_contiguous &= offset == block_offset(msf, blocks, 0) + i * msf->block_size;
    }
    if (is_contiguous) {
        *bytes = bytes_slice(msf->bytes, count ? block_offset(msf, blocks, 0) : 0, size);
        return NULL;
    }
    uint8_t *copy = ALLOCATED(arena_allocate(&msf->arena, count, msf->block_size));
    for (uint64_t i = 0; i < count; i++)
        memcpy(copy + i * msf->block_size, msf->bytes.data + block_offset(msf, blocks, i),
               msf->block_size);
    *bytes = (struct bytes){copy, size};
    return NULL;
}

// The streams share no block, so together they are no larger than the file. That bounds the copies.
static struct error *list_streams(struct msf *msf, struct bytes directory)
{
    struct cursor cursor = cursor_at(directory, 0);
    uint64_t count = cursor_unsigned(&cursor, sizeof(uint32_t));
    const uint8_t *sizes = cursor_take(&cursor, count * sizeof(uint32_t));
    if (!sizes || count == 0)
        return msf_damaged(msf, "its directory of streams");
    // Streams are referred to by 16-bit numbers, of which the last stands for none.
    count = min_u64(count, UINT16_MAX);
    msf->streams = ALLOCATED(arena_new(&msf->arena, struct msf_stream, count));
    uint64_t total = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint32_t size = load_u32(sizes + i * sizeof(uint32_t));
        struct msf_stream *stream = &msf->streams[i];
        stream->bytes.size = size == DELETED_STREAM ? 0 : size;
        uint64_t blocks = count_blocks(msf, stream->bytes.size);
        stream->blocks = cursor_take(&cursor, blocks * sizeof(uint32_t));
        total += blocks * msf->block_size;
    }
    if (cursor.overrun || total > msf->bytes.size)
        return msf_damaged(msf, "its directory of streams");
    msf->stream_count = (uint32_t)count;
    return NULL;
}

struct error *msf_init(struct msf *msf, struct bytes bytes, const char *path)
{
    *msf = (struct msf){.bytes = bytes, .path = path};
    if (!bytes_start_with(bytes, (struct bytes){(const uint8_t *)MAGIC, sizeof(MAGIC)}))
        return refuse_other_format(msf);
    if (bytes.size < SMALLEST_BLOCK)
        return msf_damaged(msf, "its header");
    msf->block_size = load_u32(bytes.data + BLOCK_SIZE_OFFSET);
    if (msf->block_size < SMALLEST_BLOCK || __builtin_popcount(msf->block_size) != 1)
        return msf_damaged(msf, "its header");
    if ((uint64_t)load_u32(bytes.data + BLOCK_COUNT_OFFSET) * msf->block_size > bytes.size)
        return error_create(ERROR_CORRUPT, "%s is cut short; copy it again from the build", path);

    // The header lists the blocks of a map, which lists those of the directory.
    uint64_t size = load_u32(bytes.data + DIRECTORY_SIZE_OFFSET);
    uint64_t map_size = count_blocks(msf, size) * sizeof(uint32_t);
    uint64_t header_size = DIRECTORY_MAP_OFFSET + count_blocks(msf, map_size) * sizeof(uint32_t);
    if (size > bytes.size || header_size > min_u64(msf->block_size, bytes.size))
        return msf_damaged(msf, "its header");
    struct bytes map = {0};
    struct bytes directory = {0};
    TRY(join_blocks(msf, bytes.data + DIRECTORY_MAP_OFFSET, map_size, &map));
    TRY(join_blocks(msf, map.data, size, &directory));
    return list_streams(msf, directory);
}

void msf_deinit(struct msf *msf)
{
    map_deinit(&msf->copies);
    arena_deinit(&msf->arena);
}

struct error *msf_read(struct msf *msf, uint64_t number, struct bytes *bytes)
{
    *bytes = (struct bytes){0};
    if (number >= msf->stream_count)
        return NULL;
    struct msf_stream *stream = &msf->streams[number];
    if (!stream->bytes.data)
        TRY(join_blocks(msf, stream->blocks, stream->bytes.size, &stream->bytes));
    *bytes = stream->bytes;
    return NULL;
}

struct error *msf_read_part(struct msf *msf, uint16_t number, uint32_t offset, uint16_t size,
                            struct bytes *bytes)
{
    *bytes = (struct bytes){0};
    if (size == 0 || number >= msf->stream_count ||
        (uint64_t)offset + size > msf->streams[number].bytes.size)
        return NULL;
    struct msf_stream *stream = &msf->streams[number];
    // Once the copies could be as large as the file, the whole stream is copied instead.
    if (msf->copies.count * (2 * (uint64_t)msf->block_size + UINT16_MAX) > msf->bytes.size)
        TRY(msf_read(msf, number, bytes));
    if (stream->bytes.data) {
        *bytes = bytes_slice(stream->bytes, offset, size);
        return NULL;
    }
    uint64_t key = (uint64_t)offset << 32 | (uint64_t)number << 16 | size;
    uint32_t skipped = offset & (msf->block_size - 1);
    const uint8_t *blocks = stream->blocks + offset / msf->block_size * sizeof(uint32_t);
    const uint8_t *start = map_get(&msf->copies, key);
    if (!start) {
        struct bytes joined = {0};
        TRY(join_blocks(msf, blocks, (uint64_t)skipped + size, &joined));
        start = joined.data + skipped;
        if (joined.data != msf->bytes.data + block_offset(msf, blocks, 0))
            TRY(map_put(&msf->copies, key, (void *)start));
    }
    *bytes = (struct bytes){start, size};
    return NULL;
}

struct bytes msf_peek(const struct msf *msf, uint64_t number)
{
    if (number >= msf->stream_count || msf->streams[number].bytes.size == 0)
        return (struct bytes){0};
    const struct msf_stream *stream = &msf->streams[number];
    return bytes_slice(msf->bytes, block_offset(msf, stream->blocks, 0),
                       min_u64(stream->bytes.size, msf->block_size));
}
