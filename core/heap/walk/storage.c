#include "core/heap/walk/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include "core/files/temporary.h"
#include "core/target/linux/headroom.h"

// This header precedes each array.
struct header {
    size_t size;             // This is the size of the whole mapping.
    struct storage *charged; // This is NULL if the array is in a file.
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

struct error *storage_expect(struct storage *storage, uint64_t bytes)
{
    enum {
        SHARE_FOR_SMALL_ARRAYS = 16
    };
    if (!storage->measured)
        TRY(measure(storage));
    if (bytes > storage->memory_left && !storage->is_short) {
        storage->is_short = true;
        storage->memory_left /= SHARE_FOR_SMALL_ARRAYS;
    }
    return NULL;
}

bool storage_has_room(struct storage *storage, uint64_t bytes)
{
    return (storage->measured || !error_consume(measure(storage))) &&
           bytes + sizeof(struct header) <= storage->memory_left;
}

// The result is an errno, or 0. Blocks are claimed in advance, because a full disk would later show
// as SIGBUS.
static int claim_blocks(int file, size_t size)
{
    struct statvfs disk;
    if (fstatvfs(file, &disk) == 0 && disk.f_blocks > 0 && size / disk.f_frsize > disk.f_bavail)
        return ENOSPC;
    return posix_fallocate(file, 0, (off_t)size);
}

// After a failure the result is NULL, and errno is set.
static struct header *map_file(size_t size)
{
    AUTO_CLOSE int file = temporary_file_open();
    if (file < 0)
        return NULL;

    errno = claim_blocks(file, size);
    if (errno)
        return NULL;
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static struct error *allocate_in_file(size_t size, void **result)
{
    struct header *header = map_file(size);
    if (!header)
        return error_os(errno,
                        "memory is short, and so %zu bytes must go in a temporary file; set TMPDIR "
                        "to a folder on a disk with room: %s",
                        size, temporary_folder());
    *header = (struct header){.size = size};
    *result = header + 1;
    return NULL;
}

struct error *storage_allocate(struct storage *storage, uint64_t count, size_t item_size,
                               void *result)
{
    if (count > (uint64_t)PTRDIFF_MAX / 2 / item_size)
        return error_no_memory();
    if (!storage->measured)
        TRY(measure(storage));
    size_t size = sizeof(struct header) + count * item_size;
    struct header *header = MAP_FAILED;
    if (size <= storage->memory_left)
        header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (header == MAP_FAILED)
        return allocate_in_file(size, result);
    // These arrays are read at random, so most of the time would go on missing the TLB.
    madvise(header, size, MADV_HUGEPAGE);
    *header = (struct header){size, storage};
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
    struct header *header = (struct header *)array - 1;
    if (header->charged)
        header->charged->memory_left += header->size;
    munmap(header, header->size);
}
