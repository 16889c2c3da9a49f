#include "core/snapshot/plan.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "core/lifecycle/lifecycle.h"
#include "core/trace/process.h"
#include "tests/unit/unit.h"

enum {
    PAGES = 8
};

static uint8_t *map_pages(size_t page, int advice)
{
    uint8_t *pages =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    assert_int_equal(madvise(pages, PAGES * page, MADV_NOHUGEPAGE), 0);
    assert_int_equal(madvise(pages, PAGES * page, advice), 0);
    pages[page] = pages[5 * page] = 1;
    return pages;
}

// The result has a bit for each of the pages that the plan copies.
static unsigned copied_pages(const struct snapshot_plan *plan, const uint8_t *pages)
{
    unsigned copied = 0;
    for (unsigned i = 0; i < PAGES; i++) {
        uint64_t address = (uintptr_t)pages + i * plan->page_size;
        vector_each (piece, &plan->from_process)
            copied |= (unsigned)(address - piece->address < piece->size) << i;
    }
    return copied;
}

// The child has this process's memory, and lives until the gate is closed.
static pid_t start_child(int *gate)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], ends, 1));
    }
    close(ends[0]);
    *gate = ends[1];
    return child;
}

TEST(a_plan_copies_the_pages_that_were_touched_unless_they_may_not_be_dumped)
{
    size_t page = (size_t)getpagesize();
    uint8_t *plain = map_pages(page, MADV_NORMAL);
    uint8_t *secret = map_pages(page, MADV_DONTDUMP);
    const struct runtime *const runtimes[] = {NULL};
    struct progress progress = {0};
    struct program_options options = {.runtimes = runtimes, .progress = &progress, .workers = 1};
    struct program *program;
    struct snapshot_plan plan;
    int gate;
    pid_t child = start_child(&gate);
    assert_succeeds(process_open((uint64_t)child, &options, &program));
    assert_succeeds(snapshot_plan_init(&plan, program));
    plan.has_holes = true;
    assert_succeeds(process_pause(program));
    assert_succeeds(snapshot_plan_fill(&plan, program));

    assert_int_equal(copied_pages(&plan, plain), 1 << 1 | 1 << 5);
    assert_int_equal(copied_pages(&plan, secret), 0);
    uint64_t end = 0;
    vector_each (piece, &plan.from_process) {
        assert_true(piece->offset >= end && piece->size <= LARGEST_PIECE);
        end = piece->offset + piece->size;
    }
    assert_true(end <= plan.size);

    snapshot_plan_deinit(&plan);
    program_destroy(program);
    close(gate);
    waitpid(child, NULL, 0);
    munmap(plain, PAGES * page);
    munmap(secret, PAGES * page);
}

int run_snapshot_plan_tests(void)
{
#ifdef __SANITIZE_THREAD__
    // The plan is of this process, in which ThreadSanitizer maps terabytes.
    return 0;
#endif
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_copies_the_pages_that_were_touched_unless_they_may_not_be_dumped),
    };
    return cmocka_run_group_tests_name("snapshot plan", tests, NULL, NULL);
}
