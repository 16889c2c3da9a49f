#include "core/trace/threshold.h"

#include <inttypes.h>
#include <strings.h>

#include "core/expr/expr.h"
#include "core/target/linux/cgroup.h"
#include "core/trace/counters.h"
#include "core/trace/process.h"

#define PER_CENT 100.0

static bool parse_bound(char *text, struct threshold *threshold)
{
    char *end;
    double number = strtod(text, &end);
    if (string_equal(end, "%")) {
        threshold->percent = number;
        return number > 0 && number <= PER_CENT;
    }
    struct value size;
    if (error_consume(expr_parse_number(text, &size)) || size.type->kind == TYPE_FLOAT)
        return false;
    threshold->bytes = size.bits;
    return true;
}

struct error *threshold_parse(const char *text, struct threshold *threshold)
{
    static const char *const gauges[] = {
        [GAUGE_CGROUP] = "cgroup>", [GAUGE_RESIDENT] = "rss>", [GAUGE_HEAP] = "heap>"};
    AUTO_TEXT struct text dense = {0};
    for (const char *at = text; *at; at++) {
        if (*at != ' ')
            text_append_char(&dense, *at);
    }
    TRY(text_check(&dense));
    for (size_t i = 0; i < ARRAY_SIZE(gauges); i++) {
        size_t length = strlen(gauges[i]);
        *threshold = (struct threshold){.gauge = (enum gauge)i};
        if (strncasecmp(text_string(&dense), gauges[i], length) == 0 &&
            parse_bound(dense.data + length, threshold))
            return NULL;
    }
    return error_create(ERROR_USAGE,
                        "`%s` is no condition; write one in quotes, such as 'cgroup > 85%%', "
                        "'rss > 2GiB' or 'heap > 1GiB'",
                        text);
}

// Without the group, its limit is unknown, and a share of the machine's memory might never be met.
static struct error *find_cgroup(uint64_t pid, struct cgroup_memory *group)
{
    struct error *error = cgroup_read_memory("", pid, group);
    if (!error || error_is_fatal(error))
        return error;
    AUTO_ERROR struct error *cause = error;
    return error_create(cause->code, "%s; give a size, such as 'rss > 2GiB'", cause->message);
}

static struct error *read_cgroup(uint64_t pid, const struct threshold *threshold,
                                 const struct cgroup_memory *group, struct cell *reading)
{
    if (!group->is_accounted)
        return error_create(
            ERROR_NOT_FOUND,
            "process %" PRIu64 " is in no cgroup with a memory controller; use 'rss > SIZE'", pid);
    if (threshold->percent > 0 && group->tightest.limit == UINT64_MAX)
        return error_create(ERROR_USAGE,
                            "the cgroup of process %" PRIu64 " has no memory limit in view; give a "
                            "size, such as 'cgroup > 2GiB'",
                            pid);
    *reading = cell_size(threshold->percent > 0 ? group->tightest.used : group->used);
    return NULL;
}

static struct error *read_heap(struct program *program, struct cell *reading, uint64_t *limit)
{
    struct sample sample;
    struct machine machine = {0};
    // A process that has just begun has yet to load its runtime.
    if (!program_offers(program, live.meter))
        TRY(process_refresh(program));
    TRY(sample_take(program, &sample));
    *reading = sample.heap;
    if (program_offers(program, setup.machine))
        TRY(error_keep_fatal(program->runtime.setup.machine(program->instance, &machine)));
    if (machine.memory_limit.kind != CELL_UNKNOWN)
        *limit = min_u64(*limit, machine.memory_limit.bits);
    return NULL;
}

struct error *threshold_check(struct program *program, const struct threshold *threshold,
                              struct cell *reading, bool *is_passed)
{
    uint64_t pid = program->target->pid;
    struct process_usage usage;
    struct cgroup_memory group = {0};
    TRY(procfs_read_usage(pid, &usage));
    if (threshold->gauge == GAUGE_CGROUP || threshold->percent > 0)
        TRY(find_cgroup(pid, &group));
    uint64_t limit = min_u64(group.tightest.limit,
                             (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE));
    *reading = cell_size(usage.resident);
    if (threshold->gauge == GAUGE_CGROUP)
        TRY(read_cgroup(pid, threshold, &group, reading));
    else if (threshold->gauge == GAUGE_HEAP)
        TRY(read_heap(program, reading, &limit));
    uint64_t bound = threshold->percent > 0
                         ? (uint64_t)((double)limit * threshold->percent / PER_CENT)
                         : threshold->bytes;
    *is_passed = reading->kind != CELL_UNKNOWN && reading->bits > bound;
    return NULL;
}
