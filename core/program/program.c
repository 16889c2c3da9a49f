#include "core/program/program.h"

#include "core/formats/packed/file_kind.h"
#include "core/heap/walk/heap.h"
#include "core/heap/walk/sample.h"
#include "core/target/elf_core/core_file.h"
#include "core/trace/ptrace/tracer.h"

static struct error *resolve_runtime(struct program *program)
{
    struct error *error =
        program->runtime.resolve ? program->runtime.resolve(program->instance) : NULL;
    struct runtime_description runtime;
    program_describe(program, &runtime);
    if (!runtime.is_unknown_version)
        return error;
    if (!error)
        error = heap_check_sample(program);
    heap_destroy(TAKE(program->heap));
    return error_wrap(error,
                      "coredig does not know %s %s, so only the native commands work; the "
                      "check that failed",
                      runtime.title, runtime.version ? runtime.version : "of this version");
}

// Leaves the runtime as it is if any of its regions are listed.
static struct error *salvage_runtime(struct program *program)
{
    const struct runtime *whole = &program->runtime;
    struct heap *heap;
    struct heap_map format = {0};
    AUTO_ERROR struct error *loss = program_heap(program, &heap);
    if (!loss || error_is_fatal(loss))
        return TAKE(loss);
    if (failed(whole->salvage(program->instance, &format)))
        return NULL;
    program->runtime = (struct runtime){
        .name = whole->name,
        .close = whole->close,
        .describe = whole->describe,
        .map_heap = whole->salvage,
        .describe_type = whole->describe_type,
        .scan = whole->scan,
        .name_type = whole->name_type,
        .shape_type = whole->shape_type,
        .string = whole->string,
        .entries = whole->entries,
    };
    error_destroy(TAKE(program->runtime_problem));
    program->loss = TAKE(loss);
    return NULL;
}

static struct error *detect_runtime(struct program *program)
{
    for (const struct runtime *const *plugin = program->options.runtimes; *plugin; plugin++) {
        TRY((*plugin)->detect(program, &program->instance));
        if (!program->instance)
            continue;
        memcpy(&program->runtime, *plugin, min_u64((*plugin)->size, sizeof(program->runtime)));
        struct error *problem = resolve_runtime(program);
        if (error_is_fatal(problem))
            return problem;
        program->runtime_problem = problem;
        return program->target->bytes_cut_off && program->runtime.salvage ? salvage_runtime(program)
                                                                          : NULL;
    }
    return NULL;
}

void program_invalidate(struct program *program)
{
    heap_destroy(TAKE(program->heap));
    program->moment++;
    program->is_at_rest = false;
    if (program_offers(program, invalidate))
        program->runtime.invalidate(program->instance);
}

static void close_runtime(struct program *program)
{
    heap_destroy(TAKE(program->heap_without_regions));
    heap_destroy(TAKE(program->heap));
    if (program->instance)
        program->runtime.close(TAKE(program->instance));
    program->runtime = (struct runtime){.name = "native"};
    error_destroy(TAKE(program->runtime_problem));
    error_destroy(TAKE(program->loss));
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
    TRY(core_file_open(path, options->progress, &target));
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
        return error_create(problem->code, "%s%s",
                            program->target->bytes_cut_off
                                ? "the dump was cut off, and the runtime cannot be read: "
                                : "",
                            problem->message);
    if (offered)
        return NULL;
    if (program->loss)
        return error_create(ERROR_REFUSED,
                            "cannot show %s: the dump was cut off before the runtime's variables; "
                            "`histogram` and `objects` show what can be salvaged",
                            what);
    if (program->instance)
        return error_create(ERROR_UNSUPPORTED, "cannot show %s: the %s plugin does not offer that",
                            what, program->runtime.name);
    if (program->target->bytes_cut_off)
        return error_create(ERROR_CORRUPT,
                            "cannot show %s: the dump was cut off, and what is left does not show "
                            "which runtime the process had; " CUT_OFF_REMEDY,
                            what);
    return error_create(ERROR_UNSUPPORTED,
                        "cannot show %s: this process has no runtime that coredig "
                        "knows; `stack`, `print` and the other native commands work",
                        what);
}

void program_describe(const struct program *program, struct runtime_description *description)
{
    *description = (struct runtime_description){.title = "native code",
                                                .module = program->modules->executable,
                                                .debug_file_adds = "types and source lines"};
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
        .module_name = module ? module->name : NULL,
        .is_function = symbol.is_function,
    };
    if (!program_offers(program, name_function))
        return NULL;

    struct function_name function = {0};
    const struct symbol *known = symbol.module ? &symbol : NULL;
    TRY(error_keep_fatal(
        program->runtime.name_function(program->instance, address, known, &function)));
    if (function.is_managed) {
        place->name = function.name;
        place->start = function.start;
        if (function.module)
            place->module_name = function.module;
        place->is_function = place->is_managed = true;
        place->is_library = function.is_library;
        place->is_dispatcher = function.is_dispatcher;
    }
    return NULL;
}

struct error *program_find_method(struct program *program, const char *name, uint64_t *start)
{
    *start = 0;
    return program_offers(program, find_function)
               ? program->runtime.find_function(program->instance, name, start)
               : NULL;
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

struct error *program_require_field_names(const struct program *program, const char *what)
{
    struct runtime_description runtime;
    program_describe(program, &runtime);
    return runtime.debug_file_adds && !module_debug_file(runtime.module)
               ? module_lacks_debug_file(runtime.module, what)
               : NULL;
}

static struct error *match_static(void *context, const struct static_field *field)
{
    struct static_field *wanted = context;
    if (!equal(field->name, wanted->name) || !equal(field->owner, wanted->owner))
        return NULL;
    wanted->value = field->value;
    return error_stop();
}

struct error *program_find_static(struct program *program, const char *owner, const char *name,
                                  struct value *value)
{
    struct static_field wanted = {.owner = owner, .name = name, .value = value_unknown(&type_void)};
    struct partial omissions = {0};
    struct error *error =
        program_call(program, "statics", statics, match_static, &wanted, &omissions);
    *value = wanted.value;
    return error_ignore(error, ERROR_STOP);
}
