#include "core/target/linux/cgroup.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/target/linux/procfs.h"

// Version 1 writes a huge number where there is no limit.
#define NO_LIMIT (UINT64_C(1) << 62)

// The kernel keeps a stack of 16 KiB for each thread, and about as much again in its records.
#define KERNEL_BYTES_PER_THREAD (32 * KIB)

struct hierarchy {
    const char *mount;
    const char *limit;
    const char *usage;
    const char *reclaimable[3]; // These are keys of memory.stat.
};

static const struct hierarchy version_1 = {"/sys/fs/cgroup/memory",
                                           "memory.limit_in_bytes",
                                           "memory.usage_in_bytes",
                                           {"total_active_file ", "total_inactive_file "}};
static const struct hierarchy version_2 = {"/sys/fs/cgroup",
                                           "memory.max",
                                           "memory.current",
                                           {"active_file ", "inactive_file ", "slab_reclaimable "}};

struct group {
    const char *root;
    uint64_t pid;
    struct text process;               // This is the process's folder in /proc.
    const struct hierarchy *hierarchy; // It is NULL if none can have the memory controller.
    struct text path;                  // This is the group's path as /proc gives it.
    struct text folder;
    size_t mount_length; // This many characters of the folder's name are the mount point.
};

static void group_deinit(struct group *group)
{
    text_deinit(&group->process);
    text_deinit(&group->path);
    text_deinit(&group->folder);
}

// The folder may be one that the process controls, so only a regular file is read.
static FILE *open_in(const char *folder, const char *name)
{
    AUTO_TEXT struct text path = {0};
    text_format(&path, "%s/%s", folder, name);
    struct stat status;
    if (stat(text_string(&path), &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return fopen(text_string(&path), "re");
}

static void close_file(FILE **file)
{
    if (*file)
        fclose(*file);
}

#define AUTO_FILE CLEANUP(close_file)

enum {
    LONGEST_LINE = 256
};

// This gives the number after `key`, on the first line that starts with it.
static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t otherwise)
{
    AUTO_FILE FILE *file = open_in(folder, name);
    for (char line[LONGEST_LINE]; file && fgets(line, sizeof(line), file);) {
        if (!string_starts_with(line, key))
            continue;
        char *end;
        uint64_t number = strtoull(line + strlen(key), &end, 10);
        return end == line + strlen(key) ? otherwise : number;
    }
    return otherwise;
}

uint64_t machine_available_memory(const char *root)
{
    uint64_t kibibytes = read_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX);
    return kibibytes == UINT64_MAX ? UINT64_MAX : kibibytes * KIB;
}

static bool has_memory_controller(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (string_equal(name, "memory"))
            return true;
    }
    return false;
}

// Where both versions are mounted, version 2 has only the controllers that version 1 lacks.
static void read_membership(struct group *group)
{
    AUTO_FILE FILE *file = open_in(text_string(&group->process), "cgroup");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    group->hierarchy = NULL;
    while (file && group->hierarchy != &version_1 && getline(&line, &capacity, file) > 0) {
        char *path = line;
        strsep(&path, ":"); // This skips the hierarchy's number.
        char *controllers = strsep(&path, ":");
        bool is_unified = path && !*controllers;
        if (!path || !(is_unified || has_memory_controller(controllers)))
            continue;
        group->hierarchy = is_unified ? &version_2 : &version_1;
        text_truncate(&group->path, 0);
        text_append_bytes(&group->path, path, strcspn(path, "\n"));
    }
}

// The kernel's list of a group's processes is the proof. A sandbox may show a process mere copies
// of the figures, without the list; those count only in that process's own view.
static bool is_group_of_process(const struct group *group, bool is_its_view)
{
    const char *folder = text_string(&group->folder);
    AUTO_FILE FILE *list = open_in(folder, "cgroup.procs");
    if (!list)
        return is_its_view &&
               read_number(folder, group->hierarchy->usage, "", UINT64_MAX) != UINT64_MAX;
    for (char line[LONGEST_LINE]; fgets(line, sizeof(line), list);) {
        if (strtoull(line, NULL, 10) == group->pid)
            return true;
    }
    return false;
}

static bool try_folder(struct group *group, bool is_its_view, const char *tail)
{
    text_truncate(&group->folder, 0);
    text_format(&group->folder, "%s%s%s", is_its_view ? text_string(&group->process) : group->root,
                is_its_view ? "/root" : "", group->hierarchy->mount);
    group->mount_length = group->folder.length;
    text_append(&group->folder, string_equal(tail, "/") ? "" : tail);
    return is_group_of_process(group, is_its_view);
}

// A container has a part of the hierarchy mounted, so each tail of the path is tried, under
// coredig's mounts and the process's. The longest comes first, since it shows most ancestors.
static bool find_folder(struct group *group)
{
    read_membership(group);
    if (!group->hierarchy)
        return false;
    for (const char *tail = text_string(&group->path);; tail = strchrnul(tail + 1, '/')) {
        bool leads_out = string_starts_with(tail, "/../") || string_equal(tail, "/..");
        if (!leads_out && (try_folder(group, false, tail) || try_folder(group, true, tail)))
            return true;
        if (!*tail)
            return false;
    }
}

static bool go_to_parent(struct group *group)
{
    if (group->folder.length <= group->mount_length)
        return false;
    text_truncate(&group->folder, (size_t)(strrchr(group->folder.data, '/') - group->folder.data));
    // Before Linux 5.11, a group of version 1 could leave its children out of its account.
    return read_number(group->folder.data, "memory.use_hierarchy", "", 1) != 0;
}

static uint64_t subtract(uint64_t whole, uint64_t part)
{
    return whole - min_u64(part, whole);
}

// Version 1 has one figure for all kernel memory. What is not the process's page tables and threads
// is taken for caches of names and inodes, as far as the machine has so much of those.
static uint64_t estimate_reclaimable_slab(const struct group *group)
{
    const char *process = group->process.data;
    uint64_t kernel = read_number(group->folder.data, "memory.kmem.usage_in_bytes", "", 0);
    if (kernel == 0)
        return 0;
    uint64_t pinned = read_number(process, "status", "VmPTE:", 0) * KIB +
                      read_number(process, "status", "Threads:", 0) * KERNEL_BYTES_PER_THREAD;
    return min_u64(subtract(kernel, pinned),
                   read_number(group->root, "proc/meminfo", "SReclaimable:", 0) * KIB);
}

static uint64_t left_of(struct cgroup_level level)
{
    return level.limit >= NO_LIMIT ? UINT64_MAX : subtract(level.limit, level.used);
}

static void keep_tighter(struct cgroup_level *tightest, struct cgroup_level level)
{
    if (left_of(level) < left_of(*tightest))
        *tightest = level;
}

static void read_level(const struct group *group, struct cgroup_memory *memory,
                       struct cgroup_level *throttling)
{
    const char *folder = group->folder.data;
    uint64_t limit = read_number(folder, group->hierarchy->limit, "", UINT64_MAX);
    uint64_t high = read_number(folder, "memory.high", "", UINT64_MAX);
    // The topmost group in view answers for those above it.
    if (group->folder.length == group->mount_length)
        limit = min_u64(
            limit, read_number(folder, "memory.stat", "hierarchical_memory_limit ", UINT64_MAX));
    if (memory->is_accounted && min_u64(limit, high) >= NO_LIMIT)
        return;
    uint64_t at_most = read_number(folder, group->hierarchy->usage, "", UINT64_MAX);
    if (at_most == UINT64_MAX)
        return;
    array_each (key, group->hierarchy->reclaimable)
        at_most = subtract(at_most, *key ? read_number(folder, "memory.stat", *key, 0) : 0);
    uint64_t used = subtract(at_most, estimate_reclaimable_slab(group));
    if (!memory->is_accounted)
        memory->used = used;
    memory->is_accounted = true;
    keep_tighter(&memory->tightest, (struct cgroup_level){limit, used});
    keep_tighter(throttling, (struct cgroup_level){high, used});
    memory->spare =
        min_u64(memory->spare, left_of((struct cgroup_level){min_u64(limit, high), at_most}));
}

struct error *cgroup_read_memory(const char *root, uint64_t pid, struct cgroup_memory *memory)
{
    *memory = (struct cgroup_memory){.tightest.limit = UINT64_MAX, .spare = UINT64_MAX};
    CLEANUP(group_deinit) struct group group = {.root = root, .pid = pid};
    text_format(&group.process, "%s/proc/%" PRIu64, root, procfs_living_id(pid));
    TRY(text_check(&group.process));
    // The process may be moved to another group between reading its path and reading the list.
    bool is_found = find_folder(&group);
    if (!is_found)
        is_found = find_folder(&group);
    TRY(text_check(&group.path));
    TRY(text_check(&group.folder));
    if (!is_found && group.hierarchy)
        return error_create(ERROR_NOT_FOUND,
                            "the cgroup of process %" PRIu64 ", %s, is not under %s, in coredig's "
                            "mounts or in its own",
                            pid, text_string(&group.path), group.hierarchy->mount);
    struct cgroup_level throttling = {.limit = UINT64_MAX};
    for (; is_found; is_found = go_to_parent(&group))
        read_level(&group, memory, &throttling);
    if (memory->tightest.limit == UINT64_MAX)
        memory->tightest = throttling;
    return NULL;
}
