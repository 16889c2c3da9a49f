#include "core/heap/walk/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include "core/base/text.h"
#include "core/base/workers.h"
#include "core/files/temporary.h"
#include "core/target/linux/headroom.h"

#define WARMING_STEP (4 * MIB)

// This header precedes each array.
struct header {
    size_t size;             // This is the size of the whole mapping.
    struct storage *charged; // This is NULL if the array is in a file.
    bool is_focused;
    atomic_bool is_warming;
    pthread_t warmer;
} __attribute__((aligned(STORAGE_GAP)));

static struct error *measure(struct storage *storage)
{
    const char *given = getenv("COREDIG_MEMORY");
    if (given && *given) {
        if (given[strspn(given, "0123456789")])
            return error_create(ERROR_USAGE,
                                "COREDIG_MEMORY is %s; set it to a number of bytes, or unset it",
                                given);
        storage->memory_left = strtoull(given, NULL, 10);
    } else {
        // The rest is for symbols, page tables, and the pages of the dump that are being read.
        storage->memory_left = memory_headroom("", (uint64_t)getpid()) / 3 * 2;
    }
    storage->measured = true;
    return NULL;
}

static uint64_t room_on_disk(int file)
{
    struct statvfs disk;
    return fstatvfs(file, &disk) == 0 && disk.f_blocks > 0 ? disk.f_bavail * disk.f_frsize
                                                           : UINT64_MAX;
}

static struct error *require_disk(const struct storage *storage, uint64_t bytes)
{
    AUTO_CLOSE int file = temporary_file_open();
    uint64_t room = room_on_disk(file);
    if (bytes <= room)
        return NULL;
    AUTO_TEXT struct text sizes = {0};
    text_append_size(&sizes, bytes);
    text_append(&sizes, " of memory or of disk, but there are ");
    text_append_size(&sizes, storage->memory_left);
    text_append(&sizes, " of memory to spare and ");
    text_append_size(&sizes, room);
    return error_create(
        ERROR_REFUSED,
        "the graph of this heap needs at least %s free in %s; set TMPDIR to a folder "
        "with room, or take the dump to a larger machine",
        text_string(&sizes), temporary_folder());
}

struct error *storage_expect(struct storage *storage, uint64_t bytes)
{
    enum {
        SHARE_FOR_SMALL_ARRAYS = 8
    };
    if (!storage->measured)
        TRY(measure(storage));
    if (bytes <= storage->memory_left || storage->is_short)
        return NULL;
    TRY(require_disk(storage, bytes));
    storage->is_short = true;
    storage->focus_left = storage->memory_left - storage->memory_left / SHARE_FOR_SMALL_ARRAYS;
    storage->memory_left -= storage->focus_left;
    return NULL;
}

bool storage_has_room(struct storage *storage, uint64_t bytes)
{
    return (storage->measured || !error_consume(measure(storage))) &&
           bytes + sizeof(struct header) <= storage->memory_left;
}

// Blocks are claimed in advance, because a full disk would later show as SIGBUS. Unless `present`
// is NULL, the file takes over its bytes and its address. After a failure the result is NULL, and
// errno is set.
static struct header *map_file(size_t size, struct header *present)
{
    AUTO_CLOSE int file = temporary_file_open();
    if (file < 0)
        return NULL;
    errno = size > room_on_disk(file) ? ENOSPC : posix_fallocate(file, 0, (off_t)size);
    if (errno || (present && !temporary_file_write(file, 0, (struct bytes){(void *)present, size})))
        return NULL;
    void *mapped = mmap(present, size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | (present ? MAP_FIXED : 0), file, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static struct error *put_in_file(size_t size, struct header *present, void **result)
{
    struct header *header = map_file(size, present);
    if (!header)
        return error_os(errno,
                        "memory is short, and so %zu bytes must go in a temporary file; set TMPDIR "
                        "to a folder on a disk with room: %s",
                        size, temporary_folder());
    *header = (struct header){.size = size};
    *result = header + 1;
    return NULL;
}

static struct header *map_memory(size_t size)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    // These arrays are read at random, so most of the time would go on missing the TLB.
    madvise(mapped, size, MADV_HUGEPAGE);
    return mapped;
}

static struct header *header_of(void *array)
{
    return (struct header *)array - 1;
}

static void end_focus(struct storage *storage, void *array, size_t size)
{
    storage->focus_left += size;
    array_each (focused, storage->focused)
        *focused = *focused == array ? NULL : *focused;
}

static void bring_into_focus(struct storage *storage, void *array)
{
    struct header *header = array ? header_of(array) : NULL;
    size_t size = header ? header->size : 0;
    struct header *copy =
        header && !header->charged && size <= storage->focus_left ? map_memory(size) : NULL;
    if (!copy)
        return;
    memcpy(copy, header, size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, header) == MAP_FAILED) {
        munmap(copy, size);
        return;
    }
    *header = (struct header){size, storage, .is_focused = true};
    storage->focus_left -= size;
    storage->focused[storage->focused[0] != NULL] = array;
}

struct error *storage_focus(struct storage *storage, void *first, void *second)
{
    array_each (focused, storage->focused) {
        void *array = *focused;
        if (!array || array == first || array == second)
            continue;
        size_t size = header_of(array)->size;
        TRY(put_in_file(size, header_of(array), &array));
        end_focus(storage, array, size);
    }
    bring_into_focus(storage, first);
    bring_into_focus(storage, second);
    return NULL;
}

// A step is short, since the process cannot change its mappings during one.
static void *warm(void *context)
{
    enum {
        POPULATE_WRITE = 23, // This is Linux 5.14's MADV_POPULATE_WRITE.
    };
    struct header *header = context;
    for (size_t at = 0; at < header->size && header->is_warming; at += WARMING_STEP) {
        if (madvise((char *)header + at, min_u64(WARMING_STEP, header->size - at), POPULATE_WRITE))
            break;
    }
    return NULL;
}

void storage_warm(void *array, unsigned workers)
{
    struct header *header = header_of(array);
    if (workers == 1 || !header->charged || header->is_focused || header->size < WARMING_STEP)
        return;
    header->is_warming = true;
    if (error_consume(thread_start_without_signals(&header->warmer, warm, header)))
        header->is_warming = false;
}

struct error *storage_allocate(struct storage *storage, uint64_t count, size_t item_size,
                               void *result)
{
    if (count > (uint64_t)PTRDIFF_MAX / 2 / item_size)
        return error_no_memory();
    if (!storage->measured)
        TRY(measure(storage));
    size_t size = sizeof(struct header) + count * item_size;
    struct header *header = size <= storage->memory_left ? map_memory(size) : NULL;
    if (!header)
        return put_in_file(size, NULL, result);
    *header = (struct header){size, storage, .is_focused = false};
    storage->memory_left -= size;
    *(void **)result = header + 1;
    return NULL;
}

struct error *storage_map(int file, uint64_t offset, uint64_t size, void *result)
{
    struct header *header =
        mmap(NULL, sizeof(*header) + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
             file, (off_t)(offset - sizeof(*header)));
    if (header == MAP_FAILED)
        return error_os(errno, "cannot map an array");
    *header = (struct header){.size = sizeof(*header) + size};
    *(void **)result = header + 1;
    return NULL;
}

void storage_free(void *array)
{
    if (!array)
        return;
    struct header *header = header_of(array);
    if (atomic_exchange(&header->is_warming, false))
        pthread_join(header->warmer, NULL);
    if (header->is_focused)
        end_focus(header->charged, array, header->size);
    else if (header->charged)
        header->charged->memory_left += header->size;
    munmap(header, header->size);
}
