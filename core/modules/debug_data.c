#include "core/modules/debug_data.h"

#include "core/modules/image_format.h"

struct error *module_debug_data(struct module *module, struct debug_data **result)
{
    if (!module->has_opened_debug_data)
        TRY(module->owner->format->open_debug_data(module, &module->debug_data));
    module->has_opened_debug_data = true;
    *result = module->debug_data;
    return NULL;
}

struct error *module_find_type(struct module *module, const char *name, const struct type **result)
{
    struct debug_data *data;
    *result = NULL;
    TRY(module_debug_data(module, &data));
    return data ? data->reader->find_type(data, name, result) : NULL;
}

struct error *module_find_variable(struct module *module, const char *name,
                                   const struct variable **result)
{
    struct debug_data *data;
    *result = NULL;
    TRY(module_debug_data(module, &data));
    return data ? data->reader->find_variable(data, name, result) : NULL;
}

struct error *module_each_variable(struct module *module, variable_visitor *visit, void *context)
{
    struct debug_data *data;
    TRY(module_debug_data(module, &data));
    return data ? data->reader->each_variable(data, visit, context) : NULL;
}

struct error *module_each_type_name(struct module *module, name_visitor *visit, void *context)
{
    struct debug_data *data;
    TRY(module_debug_data(module, &data));
    return data ? data->reader->each_type_name(data, visit, context) : NULL;
}

struct error *module_source_chain(struct module *module, uint64_t address,
                                  struct source_chain *chain)
{
    struct debug_data *data;
    *chain = (struct source_chain){.count = 1};
    TRY(module_debug_data(module, &data));
    return data ? data->reader->source_chain(data, address, chain) : NULL;
}

uint64_t variable_anchor(const struct variable *variable)
{
    struct value value;
    if (variable->locate)
        return variable->locate(variable).anchor;
    return !error_consume(variable->read(variable, &value)) && value.storage == VALUE_IN_MEMORY
               ? value.address
               : 0;
}

uint64_t variable_displacement(const struct variable *variable)
{
    return variable->locate ? variable->locate(variable).displacement : 0;
}

void module_distrust_unit(struct module *module, const char *unit)
{
    module->image.misplacing_unit = unit;
}

struct error *module_find_caller(struct module *module, uint64_t address,
                                 const struct registers *registers, struct caller *caller)
{
    return module->owner->format->find_caller(module, address, registers, caller);
}
