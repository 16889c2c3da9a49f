#include "core/target/headroom.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"

// Version 1 writes a huge number where there is none.
#define NO_LIMIT (UINT64_C(1) << 62)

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

static uint64_t spare(const struct cgroup_memory *memory)
{
    return memory->limit - min_u64(memory->used_of_limit, memory->limit);
}

// The groups are visited from the process's own upward.
static void read_group(const struct hierarchy *hierarchy, const char *folder,
                       struct cgroup_memory *memory)
{
    uint64_t limit = UINT64_MAX;
    array_each (name, hierarchy->limits) {
        uint64_t one;
        if (*name && read_number(folder, *name, "", &one) && one < NO_LIMIT)
            limit = min_u64(limit, one);
    }
    uint64_t used = 0;
    if ((limit == UINT64_MAX && memory->is_found) ||
        (!read_number(folder, hierarchy->usage, "", &used) && limit == UINT64_MAX))
        return;
    array_each (key, hierarchy->cached) {
        uint64_t cached;
        if (read_number(folder, "memory.stat", *key, &cached))
            used -= min_u64(cached, used);
    }
    if (!memory->is_found)
        memory->used = used;
    memory->is_found = true;
    if (limit != UINT64_MAX && limit - min_u64(used, limit) < spare(memory)) {
        memory->limit = limit;
        memory->used_of_limit = used;
    }
}

// A container may have its own group mounted as the top, so folders that are missing are passed by.
// One that is outside coredig's cgroup namespace is seen only through the process's own mounts.
static void read_ancestors(const char *root, uint64_t pid, const struct hierarchy *hierarchy,
                           char *group, struct cgroup_memory *memory)
{
    bool is_outside = starts_with(group, "/..");
    for (char *end = group + (is_outside ? 0 : strcspn(group, "\n")); end;
         end = strrchr(group, '/')) {
        *end = '\0';
        AUTO_TEXT struct text folder = {0};
        text_append(&folder, root);
        if (is_outside)
            text_format(&folder, "/proc/%" PRIu64 "/root", pid);
        text_format(&folder, "%s%s", hierarchy->mount, group);
        read_group(hierarchy, text_string(&folder), memory);
    }
}

void cgroup_read_memory(const char *root, uint64_t pid, struct cgroup_memory *memory)
{
    *memory = (struct cgroup_memory){.limit = UINT64_MAX};
    AUTO_TEXT struct text name = {0};
    text_format(&name, "proc/%" PRIu64 "/cgroup", pid);
    FILE *groups = open_in(root, text_string(&name));
    if (!groups)
        return;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, groups) > 0) {
        char *rest = line;
        strsep(&rest, ":"); // the hierarchy's number
        const char *controllers = strsep(&rest, ":");
        if (rest && (!*controllers || strstr(controllers, "memory")))
            read_ancestors(root, pid, *controllers ? &version_1 : &version_2, rest, memory);
    }
    fclose(groups);
}

uint64_t memory_headroom(const char *root, uint64_t pid)
{
    uint64_t kibibytes;
    struct cgroup_memory memory;
    cgroup_read_memory(root, pid, &memory);
    bool known = read_number(root, "proc/meminfo", "MemAvailable:", &kibibytes);
    return min_u64(known ? kibibytes * KIB : UINT64_MAX, spare(&memory));
}
