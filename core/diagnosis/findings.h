// A finding is one thing that is wrong with a process, or worth knowing.
#pragma once

#include "core/base/text.h"
#include "core/base/vector.h"

enum severity {
    SEVERITY_CRITICAL, // The process has died, or a part of it cannot go on.
    SEVERITY_WARNING,  // It is likely to be what is wrong.
    SEVERITY_NOTE,     // A healthy process may look like this.
    SEVERITY_COUNT,
};

const char *severity_name(enum severity severity);

// Among findings of one severity, the heavier comes first, and then the one that was added first.
// One about the use of memory weighs its bytes.
#define USUAL_WEIGHT UINT64_MAX
#define MINOR_WEIGHT 1

struct finding {
    const char *name;
    enum severity severity;
    uint64_t weight;
    size_t order;

    // The summary is a sentence. It has names from the code and figures, but none of the process's
    // data, so that it can be passed on.
    struct text summary;
    struct text evidence; // It is made of lines, and may quote messages and threads' names.
    struct text next;     // This command shows more.
    const char *holder;   // This is the leak suspect that the finding blames, or NULL.

    // In a recording, it was so during this span. Both are 0 otherwise.
    uint64_t from_ns;
    uint64_t to_ns;
};

// A zeroed list is empty. It has its own copies of all names.
struct findings {
    VECTOR(struct finding *) all;
    struct arena arena;
};

void findings_deinit(struct findings *findings);

// This adds a finding, whose texts the caller then appends to.
struct error *findings_add(struct findings *findings, const char *name, enum severity severity,
                           const char *next, struct finding **result) MUST_CHECK;

#define GAP_FINDING "not_examined"

// This adds the note that something could not be examined. It consumes the cause.
struct error *findings_add_gap(struct findings *findings, const char *what, struct error *cause)
    MUST_CHECK;

// This puts the worst first.
struct error *findings_finish(struct findings *findings) MUST_CHECK;

// These spell a figure for a format's "%s", as in `spell_size(bytes).text`.
struct spelled {
    char text[sizeof("18,446,744,073,709,551,615")];
};

struct spelled spell_size(uint64_t bytes);
struct spelled spell_count(uint64_t count);

static inline const char *plural(uint64_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}
