// On a recording, `diagnose` says what went wrong, and when.

#include "repl/commands/target/diagnose.h"
#include "core/diagnosis/recorded/rules.h"
#include "repl/commands/recorded/excerpt_options.h"

static struct error *run(struct call *call)
{
    CLEANUP(findings_deinit) struct findings findings = {0};
    struct excerpt excerpt;
    TRY(call_excerpt(call, &excerpt));
    TRY(diagnose_recording(&excerpt, &findings, &call->note));
    return findings_conclude(call, &findings);
}

const struct recorded_form recorded_diagnose = {.own_options = {"from", "to"}, .run = run};
