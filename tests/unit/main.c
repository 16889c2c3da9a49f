#include "tests/unit/unit.h"

int main(void)
{
    return run_base_tests() + run_core_file_tests() + run_type_tests() > 0;
}
