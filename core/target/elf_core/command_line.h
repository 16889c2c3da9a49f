// A dump's notes have at most 80 characters of the command line. The rest is where the kernel put
// it, at the top of the first thread's stack.
#pragma once

#include "core/target/elf_core/core_notes.h"

// This takes the arguments from that stack, if they are intact and agree with the notes. Otherwise
// a command line that the notes may have cut gets an ellipsis.
struct error *command_line_complete(struct target *target, const struct core_extras *extras)
    MUST_CHECK;
