// `profile diff` compares two profiles that were saved.
#pragma once

#include "repl/language/command.h"

struct error *profile_compare_files(struct call *call) MUST_CHECK;
