#include "core/target/linux/live.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "core/base/clock.h"
#include "core/base/map.h"
#include "core/target/linux/page_table.h"
#include "core/target/linux/procfs.h"

// A window of this size is large enough to hide the cost of the system call, and small enough to
// stay in the processor's cache.
#define LARGEST_WINDOW (256 * KIB)

enum {
    BLOCK = 2048,
    CACHED_BLOCKS = 128,
    LARGEST_CACHED_READ = 256
};

struct live_target {
    struct target target;
    struct map paths; // Each path is kept once, since modules point to them.
    uint64_t code_fingerprint;

    bool steady;
    pthread_t reader;
    uint64_t cached[CACHED_BLOCKS]; // Each entry is its block's address, or 0 for none.
    uint8_t blocks[CACHED_BLOCKS][BLOCK];
};

size_t live_target_copy(const struct target *target, uint64_t address, size_t size, void *buffer)
{
    struct iovec ours = {buffer, size};
    struct iovec theirs = {(void *)(uintptr_t)address, size}; // NOLINT(performance-no-int-to-ptr)
    ssize_t copied = process_vm_readv((pid_t)target->pid, &ours, 1, &theirs, 1, 0);
    if (copied < 0 && errno == ESRCH)
        copied = process_vm_readv((pid_t)procfs_living_id(target->pid), &ours, 1, &theirs, 1, 0);
    return copied < 0 ? 0 : (size_t)copied;
}

static size_t copy_through_cache(struct live_target *live, uint64_t address, size_t size,
                                 uint8_t *buffer)
{
    uint64_t block = align_down(address, BLOCK);
    size_t place = (hash_number(block / BLOCK) >> 32) % CACHED_BLOCKS;
    if (live->cached[place] != block || block == 0) {
        bool read = live_target_copy(&live->target, block, BLOCK, live->blocks[place]) == BLOCK;
        live->cached[place] = read ? block : 0;
        if (!read)
            return 0;
    }
    size = min_u64(size, block + BLOCK - address);
    memcpy(buffer, live->blocks[place] + (address - block), size);
    return size;
}

static struct error *live_window(struct target *target, uint64_t address, uint64_t size,
                                 struct window *window)
{
    struct live_target *live = (struct live_target *)target;
    size = min_u64(size, LARGEST_WINDOW);
    TRY(window_reserve(window, size));
    bool cached =
        size <= LARGEST_CACHED_READ && live->steady && pthread_equal(pthread_self(), live->reader);
    size = cached ? copy_through_cache(live, address, size, window->buffer)
                  : live_target_copy(target, address, size, window->buffer);
    window->bytes = (struct bytes){window->buffer, size};
    if (size > 0)
        return NULL;
    return error_fault(address, errno == ESRCH ? "is gone: the process has ended"
                                               : "is not readable in the process");
}

static void live_destroy(struct target *target)
{
    struct live_target *live = (struct live_target *)target;
    map_deinit(&live->paths);
    free(live);
}

static struct error *live_find_resident(struct target *target, address_ranges *resident)
{
    return page_table_survey(target->pid, resident, NULL);
}

static const struct target_source live_source = {
    .window = live_window,
    .destroy = live_destroy,
    .find_resident = live_find_resident,
};

void live_target_set_steady(struct target *target, bool steady)
{
    struct live_target *live = (struct live_target *)target;
    live->steady = steady;
    live->reader = pthread_self();
    memset(live->cached, 0, sizeof(live->cached));
}

static struct error *keep_path(struct live_target *live, const char **path)
{
    char *kept = map_get_name(&live->paths, *path);
    if (!kept) {
        kept = ALLOCATED(arena_string(&live->target.arena, *path));
        TRY(map_put_name(&live->paths, kept, kept));
    }
    *path = kept;
    return NULL;
}

static struct error *read_file(const struct target *target, const char *name, struct text *contents)
{
    AUTO_ERROR struct error *error =
        procfs_read(contents, "/proc/%" PRIu64 "/%s", procfs_living_id(target->pid), name);
    if (error_is_fatal(error))
        return TAKE(error);
    return error || contents->length == 0
               ? procfs_explain_refusal(target->pid, error ? error->os_error : ESRCH)
               : NULL;
}

static struct error *read_auxiliary_vector(struct target *target)
{
    AUTO_TEXT struct text vector = {0};
    TRY(read_file(target, "auxv", &vector));
    target->auxiliary_vector = (struct bytes){
        (const uint8_t *)ALLOCATED(text_keep(&vector, &target->arena)), vector.length};
    return NULL;
}

// A program may rewrite its arguments at any time, for instance to hide a password.
static struct error *read_command_line(struct target *target)
{
    AUTO_TEXT struct text arguments = {0};
    TRY(error_keep_fatal(read_file(target, "cmdline", &arguments)));
    for (size_t i = 0; i + 1 < arguments.length; i++) {
        if (arguments.data[i] == '\0')
            arguments.data[i] = ' ';
    }
    if (!target->command_line || !string_equal(target->command_line, text_string(&arguments)))
        target->command_line = ALLOCATED(text_keep(&arguments, &target->arena));
    return NULL;
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat a;
    struct stat b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

// A time namespace shifts the monotonic clock. A kernel that has none has no such file.
static void read_clocks(struct target *target)
{
    static const char own[] = "/proc/self/ns/time";
    char path[sizeof(own) + sizeof("18446744073709551615")];
    snprintf(path, sizeof(path), "/proc/%" PRIu64 "/ns/time", procfs_living_id(target->pid));
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    target->clocks.wall = timespec_to_ns(wall);
    target->clocks.monotonic =
        is_same_file(path, own) || access(own, F_OK) != 0 ? monotonic_ns() : 0;
}

struct error *live_target_refresh(struct target *target, bool *code_changed)
{
    struct live_target *live = (struct live_target *)target;
    AUTO_TEXT struct text maps = {0};
    TRY(read_file(target, "maps", &maps));
    read_clocks(target);
    target->mappings.count = 0;
    uint64_t fingerprint = 1;
    char *rest = maps.data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mapping mapping;
        if (!procfs_parse_mapping(line, &mapping))
            continue;
        // A running process may change its mappings between two reads of the file.
        if (target->mappings.count > 0 && mapping.start < vector_last(&target->mappings)->end)
            continue;
        if (mapping.path)
            TRY(keep_path(live, &mapping.path));
        if (mapping.path && (mapping.permissions & MAY_EXECUTE) && !mapping.is_shared)
            fingerprint = hash_number(fingerprint ^ mapping.start) ^
                          hash_bytes(mapping.path, strlen(mapping.path));
        TRY(vector_push(&target->mappings, mapping));
    }
    *code_changed = fingerprint != live->code_fingerprint;
    live->code_fingerprint = fingerprint;
    if (*code_changed)
        TRY(read_auxiliary_vector(target));
    return read_command_line(target);
}

static struct error *read_process(struct target *target)
{
    bool changed;
    TRY(live_target_refresh(target, &changed));
    uint8_t byte;
    if (live_target_copy(target, target->mappings.items[0].start, sizeof(byte), &byte) == 0 &&
        errno != EFAULT)
        return procfs_explain_refusal(target->pid, errno);

    struct arena *arena = &target->arena;
    uint64_t id = procfs_living_id(target->pid);
    const char *root = ALLOCATED(arena_format(arena, "/proc/%" PRIu64 "/root", id));
    const char *mounts = ALLOCATED(arena_format(arena, "/proc/%" PRIu64 "/ns/mnt", id));
    target->root =
        is_same_file(mounts, "/proc/self/ns/mnt") && is_same_file(root, "/") ? NULL : root;
    target->executable_link = ALLOCATED(arena_format(arena, "/proc/%" PRIu64 "/exe", id));
    return NULL;
}

struct error *live_target_open(uint64_t pid, struct target **result)
{
    if (pid == (uint64_t)getpid())
        return error_create(ERROR_USAGE, "coredig cannot attach to itself");
    struct live_target *live = ALLOCATED(calloc(1, sizeof(*live)));
    live->target = (struct target){.source = &live_source,
                                   .arch = arch_of_host(),
                                   .format = "process",
                                   .pid = pid,
                                   .is_live = true,
                                   .knows_residency = true};
    struct error *error = read_process(&live->target);
    if (error) {
        target_destroy(&live->target);
        return error;
    }
    *result = &live->target;
    return NULL;
}
