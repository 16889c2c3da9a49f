#include "core/program/program.h"

#include "core/target/system.h"

struct error *program_require(const struct program *program, bool offered, const char *what)
{
    const struct error *problem = program->runtime_problem;
    if (problem)
        return error_create(problem->code, "%s%s",
                            program->target->bytes_cut_off
                                ? "the dump was cut off, and the runtime cannot be read: "
                            : program->target->omission && !strstr(problem->message, "full dump")
                                ? "this is not a full dump, and the runtime cannot be read: "
                                : "",
                            problem->message);
    if (offered)
        return NULL;
    if (program->loss)
        return error_create(ERROR_REFUSED,
                            "cannot show %s: the dump was cut off before the runtime's variables; "
                            "`histogram` and `objects` show what can be salvaged",
                            what);
    if (program->runtime.file.lack)
        return error_create(ERROR_UNSUPPORTED, "cannot show %s: %s", what,
                            program->runtime.file.lack);
    if (program->instance)
        return error_create(ERROR_UNSUPPORTED, "cannot show %s: the %s plugin does not offer that",
                            what, program->runtime.name);
    if (program->target->bytes_cut_off)
        return error_create(ERROR_CORRUPT,
                            "cannot show %s: the dump was cut off, and what is left does not show "
                            "which runtime the process had; %s",
                            what, system_of(program->target)->cut_off_remedy);
    if (program->target->omission)
        return error_create(ERROR_UNSUPPORTED,
                            "cannot show %s: this small dump shows no runtime that coredig knows; "
                            "if the process had one, %s",
                            what, target_full_dump_remedy(program->target));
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
    if (program->runtime.setup.describe)
        program->runtime.setup.describe(program->instance, description);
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
    if (!program_offers(program, code.name_function))
        return NULL;

    struct function_name function = {0};
    const struct symbol *known = symbol.module ? &symbol : NULL;
    TRY(error_keep_fatal(
        program->runtime.code.name_function(program->instance, address, known, &function)));
    if (function.is_stub)
        *place =
            (struct place){.name = function.name, .start = function.start, .is_function = true};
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
    return program_offers(program, code.find_function)
               ? program->runtime.code.find_function(program->instance, name, start)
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
    if (!string_equal(field->name, wanted->name) || !string_equal(field->owner, wanted->owner))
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
        program_call(program, "statics", objects.statics, match_static, &wanted, &omissions);
    *value = wanted.value;
    return error_ignore(error, ERROR_STOP);
}
