// This file reads the options that choose a part of a recording.
#pragma once

#include "core/events/excerpt.h"
#include "repl/commands/commands.h"

// The excerpt's losses go to the call's partial. An option that the command lacks is not given.
struct error *call_excerpt(struct call *call, struct excerpt *excerpt) MUST_CHECK;

// This adds to the call's note what the recorder left out on purpose, and how it is biased.
void call_note_coverage(struct call *call, enum observation_kind kind,
                        const struct observation_coverage *coverage);
