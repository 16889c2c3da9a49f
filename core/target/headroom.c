#include "core/target/headroom.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"

struct hierarchy {
    const char *mount;
    const char *limits[2];
    const char *usage;
    const char *cached[2]; // keys of memory.stat
};

static const struct hierarchy version_1 = {"/sys/fs/cgroup/memory",
                                           {"memory.limit_in_bytes"},
                                           "memory.usage_in_bytes",
                                           {"total_active_file ", "total_inactive_file "}};
static const struct hierarchy version_2 = {"/sys/fs/cgroup",
                                           {"memory.max", "memory.high"},
                                           "memory.current",
                                           {"active_file ", "inactive_file "}};

static FILE *open_in(const char *folder, const char *name)
{
    AUTO_TEXT struct text path = {0};
    text_format(&path, "%s/%s", folder, name);
    return fopen(text_string(&path), "re");
}

// The number after `key`, on the first line that starts with it.
static bool read_number(const char *folder, const char *name, const char *key, uint64_t *number)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return false;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, file) > 0)
        found = starts_with(line, key);
    fclose(file);
    if (!found)
        return false;
    char *end;
    *number = strtoull(line + strlen(key), &end, 10);
    return end != line + strlen(key);
}

static uint64_t spare_in_group(const struct hierarchy *hierarchy, const char *folder)
{
    uint64_t limit = UINT64_MAX;
    array_each (name, hierarchy->limits) {
        uint64_t one;
        if (*name && read_number(folder, *name, "", &one))
            limit = min_u64(limit, one);
    }
    uint64_t used;
    if (limit == UINT64_MAX || !read_number(folder, hierarchy->usage, "", &used))
        return limit;
    array_each (key, hierarchy->cached) {
        uint64_t cached;
        if (read_number(folder, "memory.stat", *key, &cached))
            used -= min_u64(cached, used);
    }
    return limit - min_u64(used, limit);
}

// A container may have its own group mounted as the top, so folders that are missing are passed by.
static uint64_t spare_in_ancestors(const char *root, const struct hierarchy *hierarchy, char *group)
{
    uint64_t least = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        AUTO_TEXT struct text folder = {0};
        text_format(&folder, "%s%s%s", root, hierarchy->mount, group);
        least = min_u64(least, spare_in_group(hierarchy, text_string(&folder)));
    }
    return least;
}

uint64_t memory_headroom(const char *root, uint64_t pid)
{
    uint64_t kibibytes;
    bool known = read_number(root, "proc/meminfo", "MemAvailable:", &kibibytes);
    uint64_t least = known ? kibibytes * KIB : UINT64_MAX;
    AUTO_TEXT struct text name = {0};
    text_format(&name, "proc/%" PRIu64 "/cgroup", pid);
    FILE *groups = open_in(root, text_string(&name));
    if (!groups)
        return least;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, groups) > 0) {
        char *rest = line;
        strsep(&rest, ":"); // the hierarchy's number
        const char *controllers = strsep(&rest, ":");
        if (rest && (!*controllers || strstr(controllers, "memory")))
            least = min_u64(least,
                            spare_in_ancestors(root, *controllers ? &version_1 : &version_2, rest));
    }
    fclose(groups);
    return least;
}
