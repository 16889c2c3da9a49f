#include "core/target/linux/headroom.h"

#include "core/target/linux/cgroup.h"

uint64_t memory_headroom(const char *root, uint64_t pid)
{
    struct cgroup_memory group;
    uint64_t spare =
        error_consume(cgroup_read_memory(root, pid, &group)) ? UINT64_MAX : group.spare;
    return min_u64(machine_available_memory(root), spare);
}

struct container_memory target_read_container(const struct target *target)
{
    struct cgroup_memory group;
    if (!target->is_live || error_consume(cgroup_read_memory("", target->pid, &group)))
        return target->container;
    return (struct container_memory){group.tightest.limit, group.tightest.used};
}
