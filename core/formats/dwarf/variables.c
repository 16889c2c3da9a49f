// This file reads the types, places and values of the globals in the index.

#include "core/formats/dwarf/location.h"
#include "core/formats/dwarf/reader.h"

static struct named_die *entry_of(const struct variable *variable)
{
    return (struct named_die *)variable;
}

struct error *debug_info_find_variable(struct debug_data *data, const char *name,
                                       const struct variable **result)
{
    struct debug_info *info = debug_info_of(data);
    struct named_die *named;
    TRY(debug_info_index(info));
    TRY(debug_info_look_up(&info->variables_by_name, name, &named));
    *result = named ? &named->names : NULL;
    return NULL;
}

struct error *debug_info_each_variable(struct debug_data *data, variable_visitor *visit,
                                       void *context)
{
    struct debug_info *info = debug_info_of(data);
    TRY(debug_info_index(info));
    vector_each (named, &info->located_variables)
        TRY(visit(context, &(*named)->names));
    return NULL;
}

static struct error *variable_type(const struct variable *variable, const struct type **type)
{
    struct named_die *named = entry_of(variable);
    if (dwarf_tag(&named->die) == DW_TAG_enumerator)
        return debug_info_convert_type(named->info, &named->parent->die, type);
    return debug_info_convert_type_of(named->info, &named->die, type);
}

static bool read_program(struct named_die *named, Dwarf_Attribute *attribute,
                         struct location_program *program)
{
    *program = (struct location_program){.attribute = attribute};
    return dwarf_attr(&named->die, DW_AT_location, attribute) &&
           dwarf_getlocation(attribute, &program->operations, &program->count) == 0 &&
           program->count > 0;
}

struct variable_place debug_info_locate_variable(const struct variable *variable)
{
    struct named_die *named = entry_of(variable);
    Dwarf_Attribute attribute;
    struct location_program program;
    struct variable_place place = {0};
    if (!read_program(named, &attribute, &program))
        return place;
    const Dwarf_Op *last = &program.operations[program.count - 1];
    if (last->atom == DW_OP_plus_uconst)
        place.displacement = last->number;
    program.count = 1;
    struct location_context context = {.bias = named->info->image->bias};
    struct location location;
    if (!error_consume(location_evaluate(&context, &program, &location)))
        place.anchor = location.number;
    return place;
}

static bool is_misplaced(struct named_die *named)
{
    const char *distrusted = named->info->image->misplacing_unit;
    Dwarf_Die unit;
    if (!distrusted || !dwarf_diecu(&named->die, &unit, NULL, NULL) || !dwarf_diename(&unit))
        return false;
    return string_equal(path_basename(dwarf_diename(&unit)), distrusted);
}

struct error *debug_info_read_variable(const struct variable *variable, struct value *value)
{
    struct named_die *named = entry_of(variable);
    const struct loaded_image *image = named->info->image;
    const struct type *type;
    TRY(variable_type(variable, &type));
    *value = value_unknown(type);
    bool can_hold = type_is_integral(type) || type_is_address(type);

    Dwarf_Attribute attribute;
    struct location_program program;
    if (!read_program(named, &attribute, &program)) {
        uint64_t constant;
        if (can_hold && die_number(&named->die, DW_AT_const_value, &constant))
            *value = value_of_bits(type, constant);
        return NULL;
    }

    if (is_misplaced(named))
        return error_create(ERROR_REFUSED,
                            "the compiler's DWARF misplaces %s; use the name that "
                            "`statics` shows",
                            variable->name);
    // The linker leaves the link-time address 0 in the entry of a variable that it dropped.
    if (debug_info_locate_variable(variable).anchor == image->bias && image->bias != 0)
        return NULL;
    struct location_context context = {.target = image->target, .bias = image->bias};
    struct location location;
    TRY(error_wrap(location_evaluate(&context, &program, &location), "%s", variable->name));
    if (!location.is_value)
        *value = value_at(type, location.number);
    else if (can_hold)
        *value = value_of_bits(type, location.number);
    return NULL;
}
