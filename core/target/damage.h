// This file reports damage to a dump as a whole, which affects whatever is read from it.
#pragma once

#include "core/base/partial.h"
#include "core/target/target.h"

// This marks a result as partial if the dump was cut off or could not be verified. The damage
// becomes the result's first cause.
void target_note_damage(const struct target *target, struct partial *partial);
