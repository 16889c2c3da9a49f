#include "core/target/linux/headroom.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/target/linux/cgroup.h"
#include "tests/unit/unit.h"

static void put(const char *root, const char *name, const char *contents)
{
    AUTO_TEXT struct text path = {0};
    text_format(&path, "%s/%s", root, name);
    for (char *slash = path.data + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path.data, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path.data, "we");
    assert_non_null(file);
    fputs(contents, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

// No real process has an id as high as this one.
enum {
    PID = 7000000
};
#define PROCESS "proc/7000000/"
#define LISTED "12\n7000000\n"
#define OWN_V1 "sys/fs/cgroup/memory/"
#define ITS_V1 PROCESS "root/" OWN_V1
#define OWN_V2 "sys/fs/cgroup/"
#define ITS_V2 PROCESS "root/" OWN_V2
#define V1_NO_LIMIT "9223372036854771712\n"

static int make_root(void **state)
{
    *state = mkdtemp(strdup("/tmp/coredig-unit-XXXXXX"));
    return *state ? 0 : -1;
}

static int remove_root(void **state)
{
    AUTO_FREE char *root = *state;
    return nftw(root, remove_entry, FOPEN_MAX, FTW_DEPTH | FTW_PHYS);
}

static void expect_tightest(const char *root, uint64_t limit, uint64_t used)
{
    struct cgroup_memory memory;
    assert_null(cgroup_read_memory(root, PID, &memory));
    assert_int_equal(memory.tightest.limit, limit);
    assert_int_equal(memory.tightest.used, used);
}

static void the_tightest_limit_counts(void **state)
{
    const char *root = *state;
    assert_int_equal(memory_headroom(root, PID), UINT64_MAX);
    put(root, "proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
    assert_int_equal(memory_headroom(root, PID), 8000 * KIB);

    put(root, PROCESS "cgroup", "0::/outer/inner\n");
    put(root, OWN_V2 "outer/inner/cgroup.procs", LISTED);
    put(root, OWN_V2 "outer/inner/memory.max", "max\n");
    put(root, OWN_V2 "outer/inner/memory.current", "100\n");
    put(root, OWN_V2 "outer/memory.max", "5000\n");
    put(root, OWN_V2 "outer/memory.current", "3000\n");
    put(root, OWN_V2 "outer/memory.stat",
        "anon 2000\ninactive_file 500\nactive_file 200\nslab_reclaimable 250\nslab 300\n");
    assert_int_equal(memory_headroom(root, PID), 2950);
    expect_tightest(root, 5000, 2050);
}

static void a_throttling_limit_counts_for_room_and_where_none_kills(void **state)
{
    const char *root = *state;
    put(root, PROCESS "cgroup", "0::/\n");
    put(root, OWN_V2 "cgroup.procs", LISTED);
    put(root, OWN_V2 "memory.current", "100\n");
    put(root, OWN_V2 "memory.high", "1100\n");
    put(root, OWN_V2 "memory.max", "max\n");
    expect_tightest(root, 1100, 100);
    put(root, OWN_V2 "memory.max", "5000\n");
    expect_tightest(root, 5000, 100);
    assert_int_equal(memory_headroom(root, PID), 1000);
}

static void a_sidecar_never_reads_its_own_group(void **state)
{
    const char *root = *state;
    put(root, PROCESS "cgroup", "5:cpu:/docker/a1\n4:cpuset,memory:/docker/a1\n0::/\n");
    put(root, OWN_V1 "cgroup.procs", "70000001\n");
    put(root, OWN_V1 "memory.limit_in_bytes", "9000\n");
    put(root, OWN_V1 "memory.usage_in_bytes", "10\n");
    struct cgroup_memory memory;
    AUTO_ERROR struct error *error = cgroup_read_memory(root, PID, &memory);
    assert_true(error && strstr(error->message, "/docker/a1"));

    put(root, ITS_V1 "cgroup.procs", LISTED);
    put(root, ITS_V1 "memory.limit_in_bytes", "900\n");
    put(root, ITS_V1 "memory.usage_in_bytes", "400\n");
    assert_int_equal(memory_headroom(root, PID), 500);
}

static void a_group_within_another_namespace_is_found(void **state)
{
    const char *root = *state;
    put(root, PROCESS "cgroup", "0::/../app/service\n");
    put(root, OWN_V2 "service/cgroup.procs", "12\n");
    put(root, OWN_V2 "service/memory.current", "1\n");
    put(root, ITS_V2 "cgroup.procs", "");
    put(root, ITS_V2 "memory.max", "9000\n");
    put(root, ITS_V2 "memory.current", "700\n");
    put(root, ITS_V2 "service/cgroup.procs", LISTED);
    put(root, ITS_V2 "service/memory.max", "800\n");
    put(root, ITS_V2 "service/memory.current", "600\n");
    expect_tightest(root, 800, 600);
}

static void version_1_shows_a_hidden_parents_limit_and_one_figure_for_the_kernel(void **state)
{
    const char *root = *state;
    put(root, PROCESS "cgroup", "4:memory:/pod/a1\n");
    put(root, OWN_V1 "cgroup.procs", LISTED);
    put(root, OWN_V1 "memory.limit_in_bytes", V1_NO_LIMIT);
    put(root, OWN_V1 "memory.usage_in_bytes", "9437184\n");
    put(root, OWN_V1 "memory.stat", "hierarchical_memory_limit 10485760\n");
    expect_tightest(root, 10 * MIB, 9 * MIB);

    put(root, OWN_V1 "memory.kmem.usage_in_bytes", "6291456\n");
    put(root, PROCESS "status", "VmPTE:\t    1024 kB\nThreads:\t32\n");
    put(root, "proc/meminfo", "SReclaimable:  100000 kB\n");
    expect_tightest(root, 10 * MIB, 5 * MIB);
    put(root, "proc/meminfo", "SReclaimable:  1024 kB\n");
    expect_tightest(root, 10 * MIB, 8 * MIB);
    assert_int_equal(memory_headroom(root, PID), MIB);
}

#define IN_A_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int run_headroom_tests(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_ROOT(the_tightest_limit_counts),
        IN_A_ROOT(a_throttling_limit_counts_for_room_and_where_none_kills),
        IN_A_ROOT(a_sidecar_never_reads_its_own_group),
        IN_A_ROOT(a_group_within_another_namespace_is_found),
        IN_A_ROOT(version_1_shows_a_hidden_parents_limit_and_one_figure_for_the_kernel),
    };
    return cmocka_run_group_tests_name("headroom", tests, NULL, NULL);
}
