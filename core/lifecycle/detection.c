#include "core/lifecycle/detection.h"

#include "core/heap/analysis/analyses.h"
#include "core/heap/walk/sample.h"
#include "core/target/own_file.h"

static struct error *resolve_runtime(struct program *program)
{
    struct error *error =
        program->runtime.setup.resolve ? program->runtime.setup.resolve(program->instance) : NULL;
    struct runtime_description runtime;
    program_describe(program, &runtime);
    if (!runtime.is_unknown_version)
        return error;
    if (!error)
        error = heap_check_sample(program);
    program_drop_heap(program);
    return error_wrap(error,
                      "coredig does not know %s %s, so only the native commands work; the "
                      "check that failed",
                      runtime.title, runtime.version ? runtime.version : "of this version");
}

// This leaves the runtime as it is if any of its regions are listed.
static struct error *salvage_runtime(struct program *program)
{
    const struct hooks *whole = &program->runtime;
    struct heap *heap;
    struct heap_map format = {0};
    AUTO_ERROR struct error *loss = program_heap(program, &heap);
    if (!loss || error_is_fatal(loss))
        return TAKE(loss);
    if (error_consume(whole->collector.salvage(program->instance, &format)))
        return NULL;
    program->runtime = (struct hooks){
        .name = whole->name,
        .close = whole->close,
        .setup.describe = whole->setup.describe,
        .map_heap = whole->collector.salvage,
        .describe_type = whole->describe_type,
        .scan = whole->scan,
        .name_type = whole->name_type,
        .objects.shape_type = whole->objects.shape_type,
        .objects.string = whole->objects.string,
        .objects.entries = whole->objects.entries,
    };
    error_destroy(TAKE(program->runtime_problem));
    program->loss = TAKE(loss);
    return NULL;
}

static bool reads_target(const struct hooks *hooks, const struct target *target)
{
    return hooks->file.format ? string_equal(hooks->file.format, target->format)
                              : !target_is_own_file(target);
}

struct error *program_detect_runtime(struct program *program)
{
    for (const struct runtime *const *plugin = program->options.runtimes; *plugin; plugin++) {
        struct hooks hooks;
        hooks_copy(&hooks, *plugin);
        if (!reads_target(&hooks, program->target))
            continue;
        TRY((*plugin)->detect(program, &program->instance));
        if (!program->instance)
            continue;
        program->plugin = *plugin;
        program->runtime = hooks;
        struct error *problem = resolve_runtime(program);
        if (error_is_fatal(problem))
            return problem;
        // Nothing else can be read of a runtime's own file.
        if (problem && target_is_own_file(program->target))
            return error_wrap(problem, "%s", program->target->path);
        program->runtime_problem = problem;
        return program->target->bytes_cut_off && program->runtime.collector.salvage
                   ? salvage_runtime(program)
                   : NULL;
    }
    return NULL;
}
