// What is wrong with a dump as a whole, and so with whatever is read from it.
#pragma once

#include "core/base/partial.h"
#include "core/target/target.h"

// Marks a result as partial if the dump was cut off or could not be verified. That becomes its
// first cause.
void target_note_damage(const struct target *target, struct partial *partial);
