// This header has what the files that read DWARF share.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "core/base/map.h"
#include "core/formats/dwarf/debug_info.h"

// This is a DIE that has a qualified name.
struct named_die {
    struct variable names; // It is first, so that its pointer can be cast to a named_die.
    Dwarf_Die die;
    struct debug_info *info;
    struct named_die *parent;
};

struct code_range {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
};

typedef VECTOR(struct code_range) code_ranges;

struct debug_info {
    struct debug_data data;
    const struct loaded_image *image;
    Dwarf *dwarf;
    Dwarf *supplement; // It is NULL unless dwz has moved part of the DWARF to another file.
    struct arena arena;

    bool indexed;
    struct map named_by_die;
    struct map types_by_name;
    struct map variables_by_name;
    VECTOR(struct named_die *) located_variables;
    struct map converted_types;

    bool units_listed;
    code_ranges units;
    struct map functions_by_unit; // Its values are code_ranges.
};

struct error *debug_info_index(struct debug_info *info) MUST_CHECK;

// These are the members of struct debug_reader.
void debug_info_destroy(struct debug_data *data);
struct error *debug_info_find_type(struct debug_data *data, const char *name,
                                   const struct type **result) MUST_CHECK;
struct error *debug_info_find_variable(struct debug_data *data, const char *name,
                                       const struct variable **result) MUST_CHECK;
struct error *debug_info_each_variable(struct debug_data *data, variable_visitor *visit,
                                       void *context) MUST_CHECK;
struct error *debug_info_each_type_name(struct debug_data *data, name_visitor *visit, void *context)
    MUST_CHECK;
struct error *debug_info_source_chain(struct debug_data *data, uint64_t address,
                                      struct source_chain *chain) MUST_CHECK;
struct error *debug_info_each_local(const struct code_frame *frame, size_t inlined,
                                    local_visitor *visit, void *context) MUST_CHECK;

// These are the `locate` and the `read` of each variable in the index.
struct variable_place debug_info_locate_variable(const struct variable *variable);
struct error *debug_info_read_variable(const struct variable *variable, struct value *value)
    MUST_CHECK;

// The scopes of an address are the function that has it, and then those that are inlined there,
// each in the one before.
struct code_scopes {
    Dwarf_Die *unit; // It is NULL unless the unit's lines cover the address.
    Dwarf_Die dies[MOST_INLINED];
    size_t count;
};

struct error *debug_info_find_scopes(struct debug_info *info, uint64_t address,
                                     struct code_scopes *scopes) MUST_CHECK;

// This looks a name up in one of the index's maps, however it is spelled.
struct error *debug_info_look_up(const struct map *map, const char *name, struct named_die **result)
    MUST_CHECK;

struct error *debug_info_convert_type(struct debug_info *info, Dwarf_Die *die,
                                      const struct type **result) MUST_CHECK;

// This gives the type that the DIE's DW_AT_type names, or void if it has none.
struct error *debug_info_convert_type_of(struct debug_info *info, Dwarf_Die *die,
                                         const struct type **result) MUST_CHECK;

// A DIE's place in its section tells it from every other, in every file.
static inline uint64_t die_key(const Dwarf_Die *die)
{
    return (uint64_t)(uintptr_t)die->addr;
}

static inline bool die_number(Dwarf_Die *die, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

static inline bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *referenced)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), referenced) != NULL;
}

#define die_each_child(child, parent)                                                              \
    for (int more_ = dwarf_child(parent, &(child)); more_ == 0;                                    \
         more_ = dwarf_siblingof(&(child), &(child)))
