#include "tests/fuzz/harness.h"

#include <sys/mman.h>

#include "repl/language/script.h"
#include "repl/lua/interpreter.h"
#include "runtimes/registry.h"

void quiet_session_init(struct session *session)
{
    FILE *nowhere = fopen("/dev/null", "we");
    *session = (struct session){
        .options = {.runtimes = builtin_runtimes, .progress = &session->progress, .workers = 1},
        .scripts.engine = &lua_engine,
    };
    error_destroy(readers_init(session, nowhere, nowhere));
    session->output.format = FORMAT_JSON;
}

void quiet_session_deinit(struct session *session)
{
    FILE *nowhere = session->output.channel.file;
    session_end(session, EXIT_WELL);
    fclose(nowhere);
}

unsigned run_main_commands(struct session *session)
{
    static const char *const commands[] = {
        "info",
        "modules",
        "machine",
        "settings",
        "gc",
        "generations",
        "threads",
        "stack --all",
        "crash",
        "locals",
        "stackobjects",
        "histogram",
        "verify",
        "objects --type *Order | head 20 | object",
        "objects --type *Dictionary<*> | head 5 | object",
        "objects --type *HashMap | head 5 | object",
        "statics",
        "roots",
        "finalizers",
        "loaders",
        "holes",
        "histogram --by module",
        "histogram --type *Dispos* --subtypes",
        "strings",
        "leaks",
        "dominators",
        "objects --type *Order | head 1 | path",
        "locks",
        "tasks",
        "rss",
        "export /dev/null",
    };
    unsigned troubled = 0;
    array_each (command, commands) {
        session->any_partial = false;
        struct error *error = script_run_text(session, *command);
        troubled += error || session->any_partial;
        if (error)
            session_report_error(session, error);
    }
    return troubled;
}

void run_main_commands_on(const uint8_t *data, size_t size)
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
}
