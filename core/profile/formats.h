// These functions write and read profiles in the formats of other tools.
#pragma once

#include "core/base/bytes.h"
#include "core/profile/profile.h"

// This appends a line for each stack: its frames from the outermost, joined by ";", and then its
// weight.
void profile_append_folded(const struct profile *profile, struct text *text);
// The text, which may be NULL, is cut up as it is read.
struct error *profile_read_folded(struct profile *profile, char *text) MUST_CHECK;

// This appends pprof's profile.proto, compressed with gzip. The name says what the weights measure,
// as "alloc_space" does.
struct error *profile_append_pprof(const struct profile *profile, const char *name,
                                   struct text *packed) MUST_CHECK;

enum {
    MEASURE_WORD = 64
};

// A measure is what a file says of its weights. Both words are empty if it says nothing.
struct measure {
    char name[MEASURE_WORD];
    char unit[MEASURE_WORD]; // Times become "microseconds".
};

// These two take pprof's format unpacked. Of several measures, the reader takes the one that is
// named in `measure` already, or else the one that pprof would show.
bool profile_is_pprof(struct bytes contents);
struct error *profile_read_pprof(struct profile *profile, struct bytes contents,
                                 struct measure *measure) MUST_CHECK;

// This reads either format, told by its content and gzipped or not. The file may be a pipe.
struct error *profile_read_file(struct profile *profile, const char *path, struct measure *measure)
    MUST_CHECK;
