#include "core/heap/cache/cache_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/files/mapped_file.h"
#include "core/files/new_file.h"
#include "core/files/temporary.h"
#include "core/heap/walk/storage.h"

#define PIECE (4 * MIB)

// Only the build that wrote a file reads it, so the format is free to change.
struct file_header {
    char magic[16];
    uint64_t key;
    uint64_t checksum;
    uint64_t sizes[MOST_CACHED_ARRAYS];
};

#define MAGIC "coredig cache\n"

uint64_t cache_key_add(uint64_t key, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, key);
}

void cached_arrays_deinit(struct cached_arrays *arrays)
{
    array_each (array, arrays->all)
        storage_free(TAKE(array->items));
}

struct error *cache_folder_prepare(const char *path)
{
    AUTO_CLOSE int folder = -1;
    if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        return error_os(errno, "cannot make %s for --cache", path);
    return error_wrap(private_folder_open(path, true, &folder), "give --cache another folder");
}

// The name goes by the dump's path, so that a later dump in its place leaves no stale files. It is
// reached through the descriptor, so that nobody can put another folder there.
static struct error *find_file(const struct program *program, const char *name, int *folder,
                               struct text *path)
{
    AUTO_FREE char *dump = realpath(program->target->path, NULL);
    if (!dump)
        return error_os(errno, "cannot find %s", program->target->path);
    TRY(private_folder_open(program->options.cache, true, folder));
    text_format(path, "/proc/self/fd/%d/%016" PRIx64 ".%s", *folder,
                cache_key_add(0, dump, strlen(dump)), name);
    return text_check(path);
}

struct summing {
    struct program *program;
    const struct cached_arrays *arrays;
    atomic_uint_fast64_t next_piece;
    atomic_uint_fast64_t sum;
};

// The pieces of all arrays are numbered in one row. The result is empty after the last.
static struct bytes find_piece(const struct cached_arrays *arrays, uint64_t number)
{
    array_each (array, arrays->all) {
        uint64_t count = align_up(array->size, PIECE) / PIECE;
        if (number < count)
            return bytes_slice((struct bytes){array->items, array->size}, number * PIECE, PIECE);
        number -= count;
    }
    return (struct bytes){0};
}

static struct error *sum_pieces(void *context, unsigned worker)
{
    (void)worker;
    struct summing *summing = context;
    for (;;) {
        uint64_t number = summing->next_piece++;
        struct bytes piece = find_piece(summing->arrays, number);
        if (piece.size == 0)
            return NULL;
        summing->sum += cache_key_add(number, piece.data, piece.size);
        TRY(program_advance(summing->program, piece.size));
    }
}

// The header must have its key and its sizes.
static struct error *sum(struct program *program, const struct file_header *header,
                         struct cached_arrays *arrays)
{
    struct summing summing = {.program = program, .arrays = arrays};
    uint64_t total = 0;
    array_each (size, header->sizes)
        total += *size;
    TRY(program_work(program, "checking the cache", total, program_workers(program), sum_pieces,
                     &summing));
    arrays->checksum =
        summing.sum + cache_key_add(header->key, header->sizes, sizeof(header->sizes));
    return NULL;
}

static uint64_t place_after(uint64_t end)
{
    return align_up(end, STORAGE_ALIGNMENT) + STORAGE_GAP;
}

static struct error *not_cached(void)
{
    return error_create(ERROR_NOT_FOUND, "it is not in the cache");
}

static struct error *read_arrays(struct program *program, int file, uint64_t key,
                                 struct cached_arrays *arrays)
{
    struct file_header header;
    struct stat status;
    if (read(file, &header, sizeof(header)) != sizeof(header) || header.key != key ||
        fstat(file, &status) != 0)
        return not_cached();
    uint64_t end = sizeof(header);
    for (size_t i = 0; i < MOST_CACHED_ARRAYS; i++) {
        uint64_t start = place_after(end);
        end = start + header.sizes[i];
        if (end < start || end > (uint64_t)status.st_size)
            return not_cached();
        arrays->all[i].size = header.sizes[i];
        TRY(storage_map(file, start, header.sizes[i], &arrays->all[i].items));
    }
    TRY(sum(program, &header, arrays));
    return arrays->checksum == header.checksum ? NULL : not_cached();
}

struct error *cache_file_read(struct program *program, const char *name, uint64_t key,
                              struct cached_arrays *arrays)
{
    AUTO_CLOSE int folder = -1;
    AUTO_CLOSE int file = -1;
    AUTO_TEXT struct text path = {0};
    struct error *error = find_file(program, name, &folder, &path);
    if (!error)
        error = file_open_regular(path.data, &file);
    if (!error)
        error = read_arrays(program, file, key, arrays);
    if (!error)
        return NULL;
    TRY(error_keep_fatal(error));
    return not_cached();
}

// Filling the disk would harm others, so a file that will not fit is not begun.
static struct error *require_room(const struct program *program, int folder, uint64_t size)
{
    struct statvfs disk;
    if (fstatvfs(folder, &disk) != 0 || !disk.f_blocks || size / disk.f_frsize < disk.f_bavail)
        return NULL;
    AUTO_TEXT struct text needed = {0};
    text_append_size(&needed, size);
    return error_create(ERROR_REFUSED, "%s has no room for %s more", program->options.cache,
                        text_string(&needed));
}

static struct error *write_arrays(struct program *program, const struct file_header *header,
                                  const struct cached_arrays *arrays, struct new_file *file)
{
    fwrite(header, sizeof(*header), 1, file->stream);
    array_each (array, arrays->all) {
        for (uint64_t at = (uint64_t)ftello(file->stream), end = place_after(at); at < end; at++)
            fputc(0, file->stream);
        for (uint64_t at = 0; at < array->size && !ferror(file->stream); at += PIECE) {
            size_t size = min_u64(array->size - at, PIECE);
            fwrite((const uint8_t *)array->items + at, size, 1, file->stream);
            TRY(program_advance(program, size));
        }
    }
    return new_file_commit(file);
}

struct error *cache_file_write(struct program *program, const char *name, uint64_t key,
                               struct cached_arrays *arrays)
{
    AUTO_CLOSE int folder = -1;
    AUTO_TEXT struct text path = {0};
    AUTO_NEW_FILE struct new_file file = {0};
    struct file_header header = {.magic = MAGIC, .key = key};
    uint64_t size = sizeof(header);
    for (size_t i = 0; i < MOST_CACHED_ARRAYS; i++) {
        header.sizes[i] = arrays->all[i].size;
        size = place_after(size) + header.sizes[i];
    }
    TRY(sum(program, &header, arrays));
    header.checksum = arrays->checksum;
    TRY(find_file(program, name, &folder, &path));
    unlink(path.data);
    TRY(require_room(program, folder, size));
    AUTO_PROGRESS struct progress *progress =
        progress_begin(program->options.progress, "writing the cache", size);
    struct error *error = new_file_init(&file, path.data);
    return error_wrap(error ? error : write_arrays(program, &header, arrays, &file), "in %s",
                      program->options.cache);
}
