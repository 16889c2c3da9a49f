// These accessors are what a plugin sees of a program, whose structure is opaque to it.

#include "core/base/workers.h"
#include "core/program/program.h"

struct target *program_target(const struct program *program)
{
    return program->target;
}

struct modules *program_modules(const struct program *program)
{
    return program->modules;
}

const struct runtime *program_runtime(const struct program *program)
{
    return program->plugin;
}

void *program_instance(const struct program *program)
{
    return program->instance;
}

bool program_was_launched(const struct program *program)
{
    return program->was_launched;
}

bool program_is_salvaged(const struct program *program)
{
    return program->loss != NULL;
}

struct error *program_check_interrupt(const struct program *program)
{
    return progress_check(program->options.progress);
}

struct error *program_find_symbol(struct program *program, const char *name, uint64_t *address)
{
    struct module *module;
    for (size_t i = 0; (module = modules_in_search_order(program->modules, i)); i++) {
        struct symbol symbol;
        struct error *error = module_find_symbol(module, name, &symbol);
        if (!error) {
            *address = symbol.address;
            return NULL;
        }
        TRY(error_ignore(error, ERROR_NOT_FOUND));
    }
    return error_create(ERROR_NOT_FOUND, "no module has a symbol %s", name);
}

unsigned program_workers(const struct program *program)
{
    return program->options.workers;
}

struct error *program_work(struct program *program, const char *label, uint64_t total,
                           unsigned count, struct error *(*work)(void *context, unsigned worker),
                           void *context)
{
    AUTO_PROGRESS struct progress *progress =
        progress_begin(program->options.progress, label, total);
    return workers_run(count, work, context);
}

struct error *program_advance(struct program *program, uint64_t amount)
{
    return progress_advance(program->options.progress, amount);
}
