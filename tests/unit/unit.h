// What the unit tests share. Each file offers one group, and main.c runs them all.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_succeeds(call)                                                                      \
    do {                                                                                           \
        struct error *unexpected_ = (call);                                                        \
        if (unexpected_)                                                                           \
            fail_msg("%s: %s", #call, unexpected_->message);                                       \
    } while (0)

// Xorshift: the same sequence for a seed on every machine.
static inline uint64_t next_random(uint64_t *seed)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return *seed;
}

int run_arm64_addresses_tests(void);
int run_arm64_unwind_tests(void);
int run_base_tests(void);
int run_baseline_tests(void);
int run_core_file_tests(void);
int run_diagnosis_tests(void);
int run_dominator_tests(void);
int run_headroom_tests(void);
int run_nettrace_tests(void);
int run_recorded_tests(void);
int run_rooted_path_tests(void);
int run_sampling_tests(void);
int run_snapshot_plan_tests(void);
int run_stepping_tests(void);
int run_timeline_tests(void);
int run_type_tests(void);
