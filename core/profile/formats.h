// These functions write and read profiles in the formats of other tools.
#pragma once

#include "core/base/bytes.h"
#include "core/profile/profile.h"

// This appends a line for each stack: its frames from the outermost, joined by ";", and then its
// weight.
void profile_append_folded(const struct profile *profile, struct text *text);
// The text, which may be NULL, is cut up as it is read.
struct error *profile_read_folded(struct profile *profile, char *text) MUST_CHECK;

// This appends pprof's profile.proto, compressed with gzip.
struct error *profile_append_pprof(const struct profile *profile, struct text *packed) MUST_CHECK;
