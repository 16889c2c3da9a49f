#include "core/modules/debug_data.h"

#include <inttypes.h>

#include "core/formats/dwarf/call_frames.h"
#include "core/modules/file_search.h"

static struct error *open_debug_info(struct module *module)
{
    struct elf_file *file = module_debug_file(module);
    struct bytes build_id;
    TRY(debug_info_create(&module->image, file, &module->debug_info));
    const char *name = debug_info_supplement_name(module->debug_info, &build_id);
    if (!name)
        return NULL;
    struct error *error =
        module_search_supplement(module, file, name, build_id, &module->supplement);
    module->supplement.done = true;
    debug_info_use_supplement(module->debug_info, module->supplement.file);
    return error;
}

struct error *module_debug_info(struct module *module, struct debug_info **result)
{
    if (!module->debug_info)
        TRY(open_debug_info(module));
    *result = module->debug_info;
    return NULL;
}

struct error *module_find_type(struct module *module, const char *name, const struct type **result)
{
    struct debug_info *info;
    TRY(module_debug_info(module, &info));
    return debug_info_find_type(info, name, result);
}

struct error *module_find_variable(struct module *module, const char *name,
                                   const struct variable **result)
{
    struct debug_info *info;
    TRY(module_debug_info(module, &info));
    return debug_info_find_variable(info, name, result);
}

struct error *module_each_variable(struct module *module, variable_visitor *visit, void *context)
{
    struct debug_info *info;
    TRY(module_debug_info(module, &info));
    return debug_info_each_variable(info, visit, context);
}

struct error *module_each_type_name(struct module *module, name_visitor *visit, void *context)
{
    struct debug_info *info;
    TRY(module_debug_info(module, &info));
    return debug_info_each_type_name(info, visit, context);
}

struct error *module_source_chain(struct module *module, uint64_t address,
                                  struct source_chain *chain)
{
    struct debug_info *info;
    TRY(module_debug_info(module, &info));
    return debug_info_source_chain(info, address, chain);
}

void module_distrust_unit(struct module *module, const char *unit)
{
    module->image.misplacing_unit = unit;
}

// The debug file is looked for only if the binary has no rule.
struct error *module_find_caller(struct module *module, uint64_t address,
                                 const struct registers *registers, struct caller *caller)
{
    struct elf_file *binary = NULL;
    struct debug_info *info;
    bool has_rule;
    if (!module->call_frames) {
        error_destroy(module_binary(module, &binary));
        TRY(call_frames_create(&module->image, binary, &module->call_frames));
    }
    TRY(call_frames_find_caller(module->call_frames, NULL, address, registers, caller, &has_rule));
    if (has_rule)
        return NULL;
    TRY(module_debug_info(module, &info));
    TRY(call_frames_find_caller(module->call_frames, info, address, registers, caller, &has_rule));
    if (has_rule)
        return NULL;
    TRY(module_binary(module, &binary));
    return error_create(ERROR_NOT_FOUND, "%s has no unwind rule for 0x%" PRIx64, module->name,
                        address);
}
