// The facts are all that the rules of a diagnosis read, gathered once. A part that could not be
// examined is left empty.
#pragma once

#include "core/diagnosis/findings.h"
#include "core/hangs/locks.h"
#include "core/hangs/pools.h"
#include "core/heap/analysis/exceptions.h"
#include "core/heap/analysis/growth.h"
#include "core/heap/suspects/leaks.h"
#include "core/memory/ledger.h"

// These are the figures that two dumps are compared by.
struct totals {
    uint64_t live;
    uint64_t resident[OWNER_COUNT];
    bool has_owners;

    // What could not be read counts as unexplained, so these matter only if an owner is named.
    struct partial owner_omissions;
    size_t threads;
};

// This is what is kept of an earlier dump, which is closed before the later one is read. A zeroed
// record is empty.
struct earlier {
    struct totals totals;
    struct growth growth; // facts_gather() adds the later heap.
    bool has_holders;
    const char *doubt; // It is as in struct kinship.
    const char *word;  // This names the dump in a command.
};

// This refuses a dump of another runtime than `later` has, or one that was taken after it.
struct error *earlier_take(struct earlier *earlier, struct program *program, struct program *later,
                           const struct code_choice *choice, struct partial *partial) MUST_CHECK;
void earlier_deinit(struct earlier *earlier);

// The caller sets the first four members, and zeroes the rest.
struct facts {
    struct program *program;
    struct code_choice choice;
    const char *choice_words; // These options give a command that choice. Each follows a space.
    struct earlier *earlier;  // It is NULL unless growth was asked for.

    struct locks locks; // Where locks could not be examined, the threads may still be there.
    struct pools pools;
    struct heap *heap;         // It is NULL unless it can be walked.
    const struct leaks *leaks; // It is NULL if the graph could not be built.
    struct exception_census exceptions;
    struct totals totals;

    uint64_t heap_limit;               // It is 0 if it is unknown.
    struct container_memory container; // Its limit is 0 if there is none, or it is unknown.
    uint64_t collections;
    uint64_t full_collections;

    struct text examined; // This lists the parts, with commas between them.
    struct partial partial;
};

// Each part that cannot be examined gets a note among the findings, and makes the facts partial. A
// process must be paused.
struct error *facts_gather(struct facts *facts, struct findings *findings) MUST_CHECK;
void facts_deinit(struct facts *facts);

// This takes the outcome of examining something, and records any failure but a fatal one as a gap.
struct error *facts_go_on_without(struct facts *facts, struct findings *findings, const char *what,
                                  struct error *error) MUST_CHECK;
