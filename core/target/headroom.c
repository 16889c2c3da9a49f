#include "core/target/headroom.h"

#include <ctype.h>
#include <inttypes.h>

#include "core/target/procfs.h"

struct hierarchy {
    const char *marker; // in /proc/PID/cgroup, before the group's path
    const char *mount;
    const char *limit;
    const char *usage;
    const char *reclaimable; // in memory.stat
};

static const struct hierarchy hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"},
    {"0::", "/sys/fs/cgroup", "memory.high", "memory.current", "inactive_file"},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file"},
};

// UINT64_MAX if the group has no limit.
static uint64_t group_headroom(const struct hierarchy *hierarchy, const char *folder)
{
    AUTO_TEXT struct text limit = {0};
    AUTO_TEXT struct text usage = {0};
    AUTO_TEXT struct text statistics = {0};
    if (failed(procfs_read(&limit, "%s/%s", folder, hierarchy->limit)) ||
        !isdigit((unsigned char)text_string(&limit)[0]))
        return UINT64_MAX;
    if (failed(procfs_read(&usage, "%s/%s", folder, hierarchy->usage)))
        return 0;
    error_destroy(procfs_read(&statistics, "%s/memory.stat", folder));
    uint64_t allowed = strtoull(text_string(&limit), NULL, 10) +
                       procfs_number(&statistics, hierarchy->reclaimable);
    return allowed - min_u64(allowed, strtoull(text_string(&usage), NULL, 10));
}

static uint64_t hierarchy_headroom(const struct hierarchy *hierarchy, const char *groups)
{
    const char *path = strstr(groups, hierarchy->marker);
    if (!path)
        return UINT64_MAX;
    path += strlen(hierarchy->marker);
    AUTO_TEXT struct text folder = {0};
    text_format(&folder, "%s%.*s", hierarchy->mount, (int)strcspn(path, "\n"), path);
    uint64_t least = folder.exhausted ? 0 : UINT64_MAX;
    while (folder.length >= strlen(hierarchy->mount)) {
        least = min_u64(least, group_headroom(hierarchy, folder.data));
        text_truncate(&folder, (size_t)(strrchr(folder.data, '/') - folder.data));
    }
    return least;
}

uint64_t memory_headroom(uint64_t pid)
{
    AUTO_TEXT struct text machine = {0};
    AUTO_TEXT struct text groups = {0};
    error_destroy(procfs_read(&machine, "/proc/meminfo"));
    error_destroy(procfs_read(&groups, "/proc/%" PRIu64 "/cgroup", pid));
    uint64_t least = procfs_number(&machine, "MemAvailable") * KIB;
    array_each (hierarchy, hierarchies)
        least = min_u64(least, hierarchy_headroom(hierarchy, text_string(&groups)));
    return least;
}
