// Everything known about one target: its memory, its modules, its runtime and its heap. Each part
// is built on first use.
#pragma once

#include "core/api/runtime.h"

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

    // Zeroed but for its name, "native", when no plugin claims the target.
    struct runtime runtime;
    void *instance;
    struct error *runtime_problem; // why a runtime that was detected cannot be read

    // The dump has lost the runtime's variables, and this is why nothing but objects can be read.
    struct error *loss;

    struct heap *heap;
    struct heap *heap_without_regions;

    // Of a live process; see trace/process.h.
    struct tracer *tracer; // NULL for a dump
    bool was_launched;
    uint64_t paused_at_ns;
    uint64_t moment; // rises whenever what was read is forgotten
    bool is_at_rest; // paused outside any collection or allocation
    unsigned loads;  // rises when the modules are listed anew, which ends their types and names
};

// Takes the target, whether or not it succeeds. A runtime that cannot be read is no failure: the
// native commands still work.
struct error *program_create(struct target *target, const struct program_options *options,
                             struct program **result) MUST_CHECK;
struct error *program_open_core(const char *path, const struct program_options *options,
                                struct program **result) MUST_CHECK;
void program_destroy(struct program *program);

// Forgets what was read from memory that a running process changes.
void program_invalidate(struct program *program);

// Lists the modules and detects the runtime again, for a process whose code has changed.
struct error *program_reload(struct program *program) MUST_CHECK;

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

void program_describe(const struct program *program, struct runtime_description *description);

// Says what is missing, if the runtime names fields only with a debug file and that is not at hand.
struct error *program_require_field_names(const struct program *program, const char *what)
    MUST_CHECK;

// The first of that name. The value is unknown if there is none.
struct error *program_find_static(struct program *program, const char *owner, const char *name,
                                  struct value *value) MUST_CHECK;

// The place in the code or data that an address belongs to.
struct place {
    const char *name; // NULL if nothing names it
    uint64_t start;
    struct module *module;
    const char *module_name; // of that, or of a managed module; NULL if it is in neither
    bool is_function;
    bool is_managed;
    bool is_library;    // managed code that comes with the runtime
    bool is_dispatcher; // It is as in struct function_name.
};

struct error *program_place(struct program *program, uint64_t address, struct place *place)
    MUST_CHECK;

// The start of the managed method that stacks call by this name; of overloads, the first. 0 if
// none.
struct error *program_find_method(struct program *program, const char *name, uint64_t *start)
    MUST_CHECK;

// As "name+0x1c"; nothing if the address has no name.
struct error *program_append_place(struct program *program, uint64_t address, struct text *text)
    MUST_CHECK;
