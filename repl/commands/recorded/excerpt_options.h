// This file reads the options that choose a part of a recording.
#pragma once

#include "core/events/excerpt.h"
#include "repl/commands/commands.h"

// The excerpt's losses go to the call's partial. An option that the command lacks is not given.
struct error *call_excerpt(struct call *call, struct excerpt *excerpt) MUST_CHECK;
