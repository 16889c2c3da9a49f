// MiniDebugInfo has the symbols of a program's own functions, which Fedora keeps compressed inside
// it.
#pragma once

#include "core/formats/elf/elf_file.h"

// This leaves the result NULL if the binary has none that can be read.
struct error *mini_debug_info_open(const struct elf_file *binary, struct elf_file **result)
    MUST_CHECK;
