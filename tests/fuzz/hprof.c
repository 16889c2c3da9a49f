// This target opens heap dumps, and runs the commands that read the most of them.

#include "runtimes/hotspot/hprof/file/records.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (hprof_matches((struct bytes){data, size}))
        run_main_commands_on(data, size);
    return 0;
}
