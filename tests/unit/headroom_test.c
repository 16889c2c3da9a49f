#include "core/target/headroom.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/base/text.h"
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

TEST(the_tightest_limit_counts)
{
    char root[] = "/tmp/coredig-unit-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(memory_headroom(root, 7), UINT64_MAX);
    put(root, "proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
    assert_int_equal(memory_headroom(root, 7), 8000 * KIB);

    put(root, "proc/7/cgroup", "0::/outer/inner\n");
    put(root, "sys/fs/cgroup/outer/inner/memory.max", "max\n");
    put(root, "sys/fs/cgroup/outer/inner/memory.current", "100\n");
    put(root, "sys/fs/cgroup/outer/memory.max", "5000\n");
    put(root, "sys/fs/cgroup/outer/memory.current", "3000\n");
    put(root, "sys/fs/cgroup/outer/memory.stat", "anon 2300\ninactive_file 500\nactive_file 200\n");
    assert_int_equal(memory_headroom(root, 7), 2700);
    struct cgroup_memory memory;
    cgroup_read_memory(root, 7, &memory);
    assert_int_equal(memory.limit - memory.used_of_limit, 2700);
    assert_true(memory.is_found);
    put(root, "sys/fs/cgroup/outer/inner/memory.high", "1100\n");
    assert_int_equal(memory_headroom(root, 7), 1000);

    // In a container with version 1, the group's own folder is mounted as the top.
    put(root, "proc/7/cgroup", "5:cpu:/docker/a1\n4:memory:/docker/a1\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "900\n");
    put(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "400\n");
    assert_int_equal(memory_headroom(root, 7), 500);
    assert_int_equal(nftw(root, remove_entry, FOPEN_MAX, FTW_DEPTH | FTW_PHYS), 0);
}

int run_headroom_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_tightest_limit_counts)};
    return cmocka_run_group_tests_name("headroom", tests, NULL, NULL);
}
