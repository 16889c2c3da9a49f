#include "core/lifecycle/lifecycle.h"

#include "core/files/identity.h"
#include "core/files/mapped_file.h"
#include "core/heap/analysis/analyses.h"
#include "core/lifecycle/detection.h"
#include "core/lifecycle/dump_formats.h"
#include "core/modules/elf/elf_modules.h"
#include "core/modules/module_list.h"
#include "core/modules/pe/pe_modules.h"
#include "core/stack/unhandled.h"
#include "core/trace/ptrace/tracer.h"

static const struct image_format *const image_formats[] = {
    [SYSTEM_LINUX] = &elf_image_format,
    [SYSTEM_WINDOWS] = &pe_image_format,
};

void program_invalidate(struct program *program)
{
    program_drop_heap(program);
    program->moment++;
    program->is_at_rest = false;
    if (program_offers(program, live.invalidate))
        program->runtime.live.invalidate(program->instance);
}

static void close_runtime(struct program *program)
{
    heap_destroy(TAKE(program->heap_without_regions));
    program_drop_heap(program);
    if (program->instance)
        program->runtime.close(TAKE(program->instance));
    program->runtime = (struct hooks){.name = "native"};
    program->plugin = NULL;
    error_destroy(TAKE(program->runtime_problem));
    error_destroy(TAKE(program->loss));
}

struct error *program_reload(struct program *program)
{
    struct modules *modules;
    TRY(modules_create(program->target, image_formats[program->target->system],
                       &program->options.paths, program->options.progress, &modules));
    close_runtime(program);
    modules_destroy(program->modules);
    program->modules = modules;
    program->loads++;
    TRY(program_recover_unhandled(program));
    return program_detect_runtime(program);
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

struct error *program_open_dump(const char *path, const struct program_options *options,
                                struct program **result)
{
    struct target *target;
    uint64_t identity = file_identity(path);
    TRY(dump_open(path, options->runtimes, options->progress, &target));
    bool is_unchanged = !string_equal(path, "-") && identity == file_identity(path);
    TRY(program_create(target, options, result));
    (*result)->identity = is_unchanged ? identity : 0;
    return NULL;
}

void program_destroy(struct program *program)
{
    if (!program)
        return;
    tracer_destroy(program->tracer);
    error_destroy(program->cache_problem);
    close_runtime(program);
    modules_destroy(program->modules);
    target_destroy(program->target);
    free(program);
}
