// This is the plugin's instance, and the walk through its events that everything else is built on.
#pragma once

#include "runtimes/hotspot/jfr/names.h"

// Each member is 0 or NULL if it is unknown.
struct jfr_identity {
    const char *version;
    const char *collector;
    uint64_t processors; // The machine has so many, whatever a container allows.
    struct machine machine;
    struct recording_facts facts; // The recording's span is left to the survey.
};

struct jfr_recording {
    struct program *program;
    struct jfr_chunks chunks;
    struct arena arena;
    struct map texts; // These are the texts that last as long as the recording.

    struct jfr_identity identity; // It is read from the first chunk.

    struct jfr_survey *survey; // It is NULL until one has been made.
    struct map type_indexes;   // This maps the name of a type of events to its first event_type.
};

struct jfr_walk {
    uint64_t roles;     // Events that have one of these roles are visited.
    size_t most_chunks; // Unless this is 0, the walk ends after so many chunks that can be read.
    bool skips_stacks;  // No stack is then found, which spares indexing them.

    // Unless it is NULL, this is called before each chunk. It may change which classes are visited,
    // by their indexes.
    struct error *(*begin_chunk)(void *context, const struct jfr_chunk *chunk, bool *visited);

    struct error *(*visit)(void *context, struct jfr_reader *reader,
                           const struct jfr_record *event);

    // Unless it is NULL, this is called after each chunk's events, while its constants are there.
    struct error *(*end_chunk)(void *context, struct jfr_reader *reader);
    void *context;
};

// Events that cannot be decoded make the result partial.
struct error *jfr_walk(struct jfr_recording *recording, const struct jfr_walk *walk,
                       struct partial *partial) MUST_CHECK;

// This gives a copy that lasts as long as the recording, and NULL for NULL.
struct error *jfr_intern(struct jfr_recording *recording, const char *text, const char **result)
    MUST_CHECK;
