// This target opens JFR recordings, and runs the commands that read them.

#include <sys/mman.h>

#include "repl/language/script.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const commands[] = {
        "info",         "machine",
        "settings",     "events",
        "profile cpu",  "events * --stacks",
        "profile wall", "profile alloc --threads",
        "profile lock", "profile alloc --live",
        "gctrace",      "counters | head 100",
        "exceptions",   "diagnose",
    };
    char path[64];
    struct session session;
    AUTO_CLOSE int file = memfd_create("recording", MFD_CLOEXEC);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    quiet_session_init(&session);
    if (!error_consume(session_open_core(&session, path, NULL))) {
        array_each (command, commands)
            error_destroy(script_run_text(&session, *command));
    }
    quiet_session_deinit(&session);
    return 0;
}
