// This is the form in which a detached profile sends a sampling to another run of coredig. It is
// never stored, and both sides must have the same version of it.
#pragma once

#include "core/profile/recording/sampling.h"

// If there is an error, that is sent in place of the sampling.
void transfer_append(struct text *message, const struct sampling *sampling, bool with_stacks,
                     const struct error *error);

// The sampling must be empty.
struct error *transfer_read(struct bytes message, struct sampling *sampling) MUST_CHECK;
