// Whole files as dumps: packings, headers, notes, the loader's list, and modules' first pages.

#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    run_main_commands_on(data, size);
    return 0;
}
