#include "repl/language/usage.h"

#include <stddef.h>

const char *const usage_forms[] = {"[OPTIONS] CORE [EXECUTABLE]", "[OPTIONS] -p PID|NAME",
                                   "[OPTIONS] --run PROGRAM [ARG...]", NULL};

const struct flag flags[] = {
    {"-p PID|NAME", "inspect a running process"},
    {"--run PROGRAM", "start a program; all that follows is its own"},
    {"-e, -ex CMD", "run a command (repeatable)"},
    {"-x FILE", "run a command file, FILE.lua or a shipped inspection (repeatable)"},
    {"--at-exit CMD", "with --run, run a command as the program ends (repeatable)"},
    {"-D NAME=VALUE", "set $NAME for commands"},
    {"-i", "stay at the prompt after -e and -x"},
    {"-j N", "worker threads (one for each processor)"},
    {"--json, --csv", "output as JSON Lines or CSV instead of text"},
    {"--sysroot DIR", "the target's root file system"},
    {"--debug-dir DIR", "another place for binaries and debug files (repeatable)"},
    {"--cache DIR", "keep a heap's paths and retained sizes there, for later runs"},
    {"--plugin FILE", "load a runtime plugin (repeatable)"},
    {"--color WHEN", "auto, always or never"},
    {"--help, --version", "show this, or the version"},
    {NULL, NULL},
};
