#include "core/program.h"

#include "core/heap/heap.h"
#include "core/target/core_file.h"
#include "core/trace/tracer.h"

static struct error *detect_runtime(struct program *program)
{
    for (const struct runtime *const *plugin = program->options.runtimes; *plugin; plugin++) {
        if ((*plugin)->interface_version != RUNTIME_INTERFACE_VERSION)
            return error_create(ERROR_UNSUPPORTED,
                                "the %s plugin has interface version %u, not %d; "
                                "rebuild it",
                                (*plugin)->name, (*plugin)->interface_version,
                                RUNTIME_INTERFACE_VERSION);
        TRY((*plugin)->detect(program, &program->instance));
        if (!program->instance)
            continue;
        memcpy(&program->runtime, *plugin, min_u64((*plugin)->size, sizeof(program->runtime)));
        struct error *problem =
            program->runtime.resolve ? program->runtime.resolve(program->instance) : NULL;
        if (error_is_fatal(problem))
            return problem;
        program->runtime_problem = problem;
        break;
    }
    return NULL;
}

void program_invalidate(struct program *program)
{
    heap_destroy(TAKE(program->heap));
    program->is_at_rest = false;
    if (program_offers(program, invalidate))
        program->runtime.invalidate(program->instance);
}

static void close_runtime(struct program *program)
{
    heap_destroy(TAKE(program->heap));
    if (program->instance)
        program->runtime.close(TAKE(program->instance));
    program->runtime = (struct runtime){.name = "native"};
    error_destroy(TAKE(program->runtime_problem));
}

struct error *program_reload(struct program *program)
{
    struct modules *modules;
    TRY(modules_create(program->target, &program->options.paths, program->options.progress,
                       &modules));
    close_runtime(program);
    modules_destroy(program->modules);
    program->modules = modules;
    program->loads++;
    return detect_runtime(program);
}

struct error *program_create(struct target *target, const struct program_options *options,
                             struct program **result)
{
    struct program *program = calloc(1, sizeof(*program));
    if (!program) {
        target_destroy(target);
        return error_no_memory();
    }
    program->options = *options;
    program->target = target;
    struct error *error = program_reload(program);
    if (error) {
        program_destroy(program);
        return error;
    }
    *result = program;
    return NULL;
}

struct error *program_open_core(const char *path, const struct program_options *options,
                                struct program **result)
{
    struct target *target;
    TRY(core_file_open(path, &target));
    return program_create(target, options, result);
}

void program_destroy(struct program *program)
{
    if (!program)
        return;
    tracer_destroy(program->tracer);
    close_runtime(program);
    modules_destroy(program->modules);
    target_destroy(program->target);
    free(program);
}

struct error *program_require(const struct program *program, bool offered, const char *what)
{
    const struct error *problem = program->runtime_problem;
    if (problem)
        return error_create(problem->code, "%s", problem->message);
    if (offered)
        return NULL;
    if (program->instance)
        return error_create(ERROR_UNSUPPORTED, "cannot show %s: the %s plugin does not offer that",
                            what, program->runtime.name);
    return error_create(ERROR_UNSUPPORTED,
                        "cannot show %s: this process has no runtime that coredig "
                        "knows; `stack`, `print` and the other native commands work",
                        what);
}

void program_describe(const struct program *program, struct runtime_description *description)
{
    *description = (struct runtime_description){.title = "native code",
                                                .module = program->modules->executable};
    if (program->runtime.describe)
        program->runtime.describe(program->instance, description);
}

struct error *program_place(struct program *program, uint64_t address, struct place *place)
{
    struct module *module = modules_at(program->modules, address);
    struct symbol symbol = {0};
    if (module)
        TRY(error_ignore(module_symbol_at(module, address, &symbol), ERROR_NOT_FOUND));
    *place = (struct place){
        .name = symbol.name,
        .start = symbol.address,
        .module = module,
        .is_function = symbol.is_function,
    };
    if (!program_offers(program, name_function))
        return NULL;

    struct function_name function = {0};
    const struct symbol *known = symbol.module ? &symbol : NULL;
    TRY(error_keep_fatal(
        program->runtime.name_function(program->instance, address, known, &function)));
    if (function.name) {
        place->name = function.name;
        place->start = function.start;
        place->is_function = place->is_managed = true;
        place->is_library = function.is_library;
    }
    return NULL;
}

struct method_search {
    struct program *program;
    const char *name;
    uint64_t start;
};

static struct error *match_method(void *context, const struct symbol *symbol)
{
    struct method_search *search = context;
    struct place place = {0};
    if (symbol->is_function)
        TRY(program_place(search->program, symbol->address, &place));
    if (!place.is_managed || !equal(place.name, search->name))
        return NULL;
    search->start = place.start;
    return error_stop();
}

struct error *program_find_method(struct program *program, const char *name, uint64_t *start)
{
    struct runtime_description runtime;
    program_describe(program, &runtime);
    struct method_search search = {.program = program, .name = name};
    const char *dot = strrchr(name, '.');
    if (dot && runtime.module && program_offers(program, name_function)) {
        // However a symbol is mangled, it has the method's own name in it.
        AUTO_TEXT struct text pattern = {0};
        text_format(&pattern, "*%.*s*", (int)strcspn(dot + 1, "<"), dot + 1);
        TRY(error_ignore(
            module_match_symbols(runtime.module, text_string(&pattern), match_method, &search),
            ERROR_STOP));
    }
    *start = search.start;
    return NULL;
}

struct error *program_append_place(struct program *program, uint64_t address, struct text *text)
{
    struct place place;
    TRY(program_place(program, address, &place));
    if (!place.name)
        return NULL;
    text_append(text, place.name);
    if (address != place.start) {
        text_append_char(text, '+');
        text_append_hex(text, address - place.start);
    }
    return NULL;
}
