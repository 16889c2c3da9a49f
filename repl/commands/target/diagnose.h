// `diagnose` ends in the same way, whatever its target.
#pragma once

#include "core/diagnosis/findings.h"
#include "repl/language/command.h"

// This runs the scripts' rules, and emits all findings. The call's note must say what was examined.
struct error *findings_conclude(struct call *call, struct findings *findings) MUST_CHECK;
