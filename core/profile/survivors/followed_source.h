// This source samples allocation with probes, and follows the samples from outside.
#pragma once

#include "core/profile/recording/sample_source.h"

extern const struct sample_source followed_survivors_source;
