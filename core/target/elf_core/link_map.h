// Which files a process had loaded, for a dump whose notes do not say: from the ELF headers in its
// memory, and the dynamic loader's list of their names.
#pragma once

#include "core/target/target.h"

// `starts` are the addresses at which an image may begin. Adds to the target's mappings as the note
// NT_FILE would have.
struct error *link_map_find_files(struct target *target, const address_ranges *starts) MUST_CHECK;
