#include "core/target/linux/headroom.h"

#include "core/target/linux/cgroup.h"

uint64_t memory_headroom(const char *root, uint64_t pid)
{
    struct cgroup_memory group;
    uint64_t spare =
        error_consume(cgroup_read_memory(root, pid, &group)) ? UINT64_MAX : group.spare;
    return min_u64(machine_available_memory(root), spare);
}
