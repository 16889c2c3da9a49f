#include "core/trace/stepping.h"

#include <elf.h>

struct error *collection_step_init(struct collection_step *step, struct program *program,
                                   bool to_end)
{
    struct collection current = {0};
    *step = (struct collection_step){.to_end = to_end};
    TRY(program_call(program, "collections", live.collection_probes,
                     to_end ? PROBES_TO_END : PROBES_TO_START, &step->probes));
    TRY(program_call(program, "collections", collector.collection, &current));
    if (to_end && !current.in_progress.bits)
        return error_create(ERROR_USAGE,
                            "no collection is in progress; `gc next` runs to the start of one");
    for (size_t i = 0; i < current.detail_count; i++)
        step->in_background |=
            string_equal(current.details[i].name, "background") && current.details[i].cell.bits;
    return NULL;
}

// A young collection may begin and end during a background one.
bool collection_step_ends_at(const struct collection_step *step,
                             const struct probe_reading *reading)
{
    if (!step->to_end)
        return reading->kind == READING_BEGAN;
    return reading->kind == READING_ENDED &&
           !(step->in_background && reading->background_still_going);
}

size_t exit_choose_probes(struct program *program, bool is_starting, struct probe *probes)
{
    static const char *const names[] = {"exit", "_exit"};
    if (is_starting) {
        *probes =
            (struct probe){target_auxiliary_value(program->target, AT_ENTRY), PROBE_EXECUTE, 0};
        return 1;
    }
    struct module *library = modules_c_library(program->modules);
    size_t count = 0;
    array_each (name, names) {
        struct symbol symbol;
        if (library && !error_consume(module_find_symbol(library, *name, &symbol)))
            probes[count++] = (struct probe){symbol.address, PROBE_EXECUTE, 0};
    }
    return count;
}
