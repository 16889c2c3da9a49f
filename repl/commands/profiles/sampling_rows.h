// This file gives a sampling as the rows and the summary of `profile`.
#pragma once

#include "core/profile/recording/sampling.h"
#include "repl/language/command.h"

// This writes the call's note, and the table profile.summary.
struct error *sampling_summarise(struct call *call, const struct sampling *sampling) MUST_CHECK;

// This does that, and emits a row for each function. The sampling must outlive the call.
struct error *sampling_emit(struct call *call, const struct sampling *sampling) MUST_CHECK;
