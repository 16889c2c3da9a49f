// A program is everything known about one target: its memory, its modules, its runtime and its
// heap. Each part is built on first use.
#pragma once

#include "core/modules/module.h"
#include "core/program/hooks.h"

// Whatever these point to must outlive the program.
struct program_options {
    struct search_paths paths;
    const struct runtime *const *runtimes; // The list ends with NULL.
    struct progress *progress;
    unsigned workers;
    const char *cache; // What is worked out from a heap is kept in this folder, unless it is NULL.
};

struct program {
    struct program_options options;
    struct target *target;
    struct modules *modules;

    // When no plugin claims the target, the hooks have only a name, which is "native".
    const struct runtime *plugin;
    struct hooks runtime;
    void *instance;
    struct error *runtime_problem; // It says why a runtime that was detected cannot be read.

    // This is set if the dump has lost the runtime's variables, and says why nothing but objects
    // can be read.
    struct error *loss;

    // Each is built on first use, by a higher layer. core/lifecycle/ destroys them.
    struct heap *heap;
    struct heap *heap_without_regions;
    bool glimpses_heap; // See `is_glimpse` of struct heap_map.
    struct analyses *analyses;

    uint64_t identity; // This is the dump's file_identity(), and is 0 for a process or a pipe.
    struct error *cache_problem; // This says why something was not kept, until someone tells of it.

    // The remaining members are for a live process; see core/trace/process.h.
    struct tracer *tracer; // It is NULL for a dump.
    bool was_launched;
    uint64_t paused_at_ns;
    uint64_t moment; // It rises whenever what was read is forgotten.
    bool is_at_rest; // The process is paused outside any collection or allocation.
    unsigned loads;  // It rises when the modules are listed anew, which ends their types and names.
};

// This fails, and says why, unless the runtime can be read and `offered` holds. In the message,
// `what` completes "cannot show".
struct error *program_require(const struct program *program, bool offered, const char *what)
    MUST_CHECK;

#define program_offers(program, function)                                                          \
    (!(program)->runtime_problem && (program)->runtime.function)

// This calls a plugin's function, or says why it cannot.
#define program_call(program, what, function, ...)                                                 \
    (program_offers(program, function)                                                             \
         ? (program)->runtime.function((program)->instance, __VA_ARGS__)                           \
         : program_require(program, false, what))

// This fails, and says what is missing, if the runtime names fields only with a debug file and that
// is not at hand.
struct error *program_require_field_names(const struct program *program, const char *what)
    MUST_CHECK;

// This gives the start of the managed method that stacks call by this name, or 0 if there is none.
// Of overloads, it gives the first.
struct error *program_find_method(struct program *program, const char *name, uint64_t *start)
    MUST_CHECK;

// This appends text such as "name+0x1c", or nothing if the address has no name.
struct error *program_append_place(struct program *program, uint64_t address, struct text *text)
    MUST_CHECK;
