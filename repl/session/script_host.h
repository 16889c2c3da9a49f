// A session keeps this state for its scripts. It knows their language only as an engine.
#pragma once

#include "core/base/text.h"
#include "core/base/vector.h"

struct call;
struct findings;
struct interpreter;

// A script may add a rule to `diagnose`.
struct scripted_rule {
    const char *name;
    int key; // The engine finds the rule's function by this.
};

struct script_engine {
    // The rows that the script emits are the call's. `name` is for messages; if it is a file's,
    // modules are also looked for in that folder.
    struct error *(*run)(struct call *call, const char *name, struct bytes source);
    struct error *(*run_rule)(struct call *call, const struct scripted_rule *rule,
                              struct findings *findings);
    void (*destroy)(struct interpreter *interpreter);
};

struct script_host {
    const struct script_engine *engine;
    struct interpreter *interpreter;         // The engine makes it on first use.
    VECTOR(const struct command *) commands; // Scripts have defined these.
    VECTOR(struct scripted_rule) rules;
    bool is_in_rule; // A rule that runs `diagnose` gets only the built-in findings.

    // These are the pipelines whose rows scripts pull; see row_stream.h.
    struct row_stream *streams;
    uint64_t streams_opened;

    struct text traceback; // The traceback belongs to the error that is on its way.
    int chosen_status;     // The status is 0 unless a script asked to exit with another.
};
