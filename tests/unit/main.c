#include "tests/unit/unit.h"

int main(void)
{
    int failures = run_base_tests() + run_core_file_tests() + run_type_tests();
    failures += run_dominator_tests() + run_headroom_tests();
    return failures > 0;
}
