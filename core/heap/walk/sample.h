// This is a quick trial of a runtime's layout, for versions that its plugin does not know.
#pragma once

#include "core/program/program.h"

// This fails with the first check that does not hold: the regions and the roots can be read, and in
// a few runs every object parses, has a name, and refers only to objects. A heap that is in the
// middle of a collection fails too, since it proves nothing.
struct error *heap_check_sample(struct program *program) MUST_CHECK;
