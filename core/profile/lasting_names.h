// This file makes a profile comparable with one of another run of the program.
#pragma once

#include "core/profile/profile.h"

// This gives each frame its lasting name, and merges the stacks that are then equal.
struct error *profile_use_lasting_names(struct profile *profile) MUST_CHECK;
