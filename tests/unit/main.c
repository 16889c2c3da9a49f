#include "tests/unit/unit.h"

int main(void)
{
    int (*const groups[])(void) = {
        run_base_tests,         run_baseline_tests,      run_core_file_tests,
        run_diagnosis_tests,    run_dominator_tests,     run_headroom_tests,
        run_rooted_path_tests,  run_snapshot_plan_tests, run_stepping_tests,
        run_timeline_tests,     run_type_tests,          run_sampling_tests,
        run_nettrace_tests,     run_recorded_tests,      run_arm64_addresses_tests,
        run_arm64_unwind_tests,
    };
    int failures = 0;
    array_each (run, groups)
        failures += (*run)();
    return failures > 0;
}
