// Whole files as dumps: packings, headers, notes, the loader's list, and modules' first pages.

#include <sys/mman.h>

#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[64];
    struct session session;
    AUTO_CLOSE int file = memfd_create("dump", MFD_CLOEXEC);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    quiet_session_init(&session);
    if (!error_consume(session_open_core(&session, path, NULL)))
        run_main_commands(&session);
    quiet_session_deinit(&session);
    return 0;
}
