// This source of survivors has the runtime itself report its allocation and its collections.
#pragma once

#include "core/profile/recording/sample_source.h"

extern const struct sample_source reported_survivors_source;
