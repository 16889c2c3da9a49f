// This file finds which files a process had loaded, for a dump whose notes do not say. It uses the
// ELF headers in the process's memory, and the dynamic loader's list of their names.
#pragma once

#include "core/target/target.h"

// `starts` are the addresses at which an image may begin. This adds to the target's mappings as the
// note NT_FILE would have.
struct error *link_map_find_files(struct target *target, const address_ranges *starts) MUST_CHECK;
