// These commands attach to a process or start one, pause it, and let it go.

#include "repl/commands/commands.h"
#include "repl/session/overview.h"

static struct error *run_attach(struct call *call)
{
    TRY(live_attach(call->session, call_word(call, 0)));
    return call->session->at_prompt ? overview_show(call->session) : NULL;
}

const struct command command_attach = {
    .name = "attach",
    .operands = "PID|NAME",
    .operand = OPERAND_WORD,
    .least_words = 1,
    .most_words = 1,
    .summary = "Inspect a running process in place of the current target",
    .help = "At the prompt this pauses it. In a batch it runs on, and is paused only while "
            "commands need that.",
    .example = "attach App",
    .works_without_target = true,
    .pause = PAUSE_NEVER,
    .changes_target = true,
    .run = run_attach,
};

static struct error *run_run(struct call *call)
{
    char **arguments = ALLOCATED(arena_new(&call->arena, char *, call->words.count + 1));
    for (size_t i = 0; i < call->words.count; i++)
        arguments[i] = ALLOCATED(arena_string(&call->arena, call_word(call, i)));
    TRY(live_launch(call->session, arguments, false));
    return call->session->at_prompt ? overview_show(call->session) : NULL;
}

const struct command command_run = {
    .name = "run",
    .operands = "PROGRAM [ARG...]",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .summary = "Start a program, paused where its own code begins",
    .help = "It does not get the terminal's input or Ctrl-C, and it runs on when coredig ends. "
            "With --json or --csv its output goes to standard error. Where perf's breakpoints are "
            "forbidden, it is paused a little later, unless unsafe ones are allowed first.",
    .example = "run ./App --urls http://localhost:5000",
    .works_without_target = true,
    .pause = PAUSE_NEVER,
    .changes_target = true,
    .run = run_run,
};

static struct error *run_detach(struct call *call)
{
    if (!call->program->tracer)
        return live_require(call->session, call->command->name);
    session_replace_program(call->session, NULL);
    return NULL;
}

const struct command command_detach = {
    .name = "detach",
    .summary = "Let the process run on, and forget it and its breakpoints",
    .example = "detach",
    .pause = PAUSE_NEVER,
    .changes_target = true,
    .run = run_detach,
};

static struct error *run_pause(struct call *call)
{
    TRY(live_require(call->session, call->command->name));
    return live_hold(call->session, 0);
}

const struct command command_pause = {
    .name = "pause",
    .summary = "Pause the process until it is told to go on",
    .example = "pause; stack --group; resume",
    .pause = PAUSE_NEVER,
    .run = run_pause,
};

static struct error *run_resume(struct call *call)
{
    TRY(live_require(call->session, call->command->name));
    live_let_go(call->session);
    return NULL;
}

const struct command command_resume = {
    .name = "resume",
    .summary = "Let the process run without breakpoints, and come back at once",
    .help = "Each command then pauses it only for as long as it takes.",
    .example = "resume",
    .pause = PAUSE_NEVER,
    .run = run_resume,
};
