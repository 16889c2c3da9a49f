// Everything known about one target: its memory, its modules, its runtime and its heap. Each part
// is built on first use.
#pragma once

#include "core/modules/module.h"
#include "core/program/hooks.h"

// Whatever these point to must outlive the program.
struct program_options {
    struct search_paths paths;
    const struct runtime *const *runtimes; // ends with NULL
    struct progress *progress;
    unsigned workers;
};

struct program {
    struct program_options options;
    struct target *target;
    struct modules *modules;

    // When no plugin claims the target, the hooks have only a name, which is "native".
    const struct runtime *plugin;
    struct hooks runtime;
    void *instance;
    struct error *runtime_problem; // why a runtime that was detected cannot be read

    // The dump has lost the runtime's variables, and this is why nothing but objects can be read.
    struct error *loss;

    // Each is built on first use, by a higher layer. core/lifecycle/ destroys them.
    struct heap *heap;
    struct heap *heap_without_regions;
    struct analyses *analyses;

    // Of a live process; see trace/process.h.
    struct tracer *tracer; // NULL for a dump
    bool was_launched;
    uint64_t paused_at_ns;
    uint64_t moment; // rises whenever what was read is forgotten
    bool is_at_rest; // paused outside any collection or allocation
    unsigned loads;  // rises when the modules are listed anew, which ends their types and names
};

// Says why not, unless the runtime can be read and `offered` holds. `what` completes "cannot show".
struct error *program_require(const struct program *program, bool offered, const char *what)
    MUST_CHECK;

#define program_offers(program, function)                                                          \
    (!(program)->runtime_problem && (program)->runtime.function)

// Calls a plugin's function, or says why it cannot.
#define program_call(program, what, function, ...)                                                 \
    (program_offers(program, function)                                                             \
         ? (program)->runtime.function((program)->instance, __VA_ARGS__)                           \
         : program_require(program, false, what))

// Says what is missing, if the runtime names fields only with a debug file and that is not at hand.
struct error *program_require_field_names(const struct program *program, const char *what)
    MUST_CHECK;

// The start of the managed method that stacks call by this name; of overloads, the first. 0 if
// none.
struct error *program_find_method(struct program *program, const char *name, uint64_t *start)
    MUST_CHECK;

// As "name+0x1c"; nothing if the address has no name.
struct error *program_append_place(struct program *program, uint64_t address, struct text *text)
    MUST_CHECK;
