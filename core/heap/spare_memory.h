// How much more memory this process can take before the kernel would have to kill something.
#pragma once

#include <stdint.h>

// The least of what the machine and each enclosing cgroup, version 1 or 2, have left. Cached files
// count as free. /proc and /sys are looked for under `root`, which is "" outside tests. UINT64_MAX
// if nothing says.
uint64_t spare_memory(const char *root);
