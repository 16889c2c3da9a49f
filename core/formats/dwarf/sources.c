// This file finds the source line of an address, and the functions that are inlined there.

#include "core/formats/dwarf/reader.h"
#include "core/formats/elf/demangle.h"

static struct error *add_ranges(Dwarf_Die *die, code_ranges *ranges)
{
    struct code_range range = {.die = *die};
    Dwarf_Addr base;
    ptrdiff_t offset = 0;
    while ((offset = dwarf_ranges(die, offset, &base, &range.start, &range.end)) > 0) {
        // Code that the linker dropped is left at address 0, or at 1 in range lists.
        if (range.start > 1 && range.start < range.end)
            TRY(vector_push(ranges, range));
    }
    return NULL;
}

// .debug_aranges would be quicker, but clang does not write it.
static struct error *list_units(struct debug_info *info)
{
    if (info->units_listed)
        return NULL;
    info->units.count = 0;
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
        if (root.addr)
            TRY(add_ranges(&root, &info->units));
    }
    vector_sort_by_key(&info->units);
    info->units_listed = true;
    return NULL;
}

static struct error *add_functions(Dwarf_Die *parent, unsigned depth, code_ranges *functions)
{
    Dwarf_Die child;
    die_each_child (child, parent) {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            TRY(add_ranges(&child, functions));
        else if (dwarf_tag(&child) == DW_TAG_namespace && depth < DEEPEST_TYPE)
            TRY(add_functions(&child, depth + 1, functions));
    }
    return NULL;
}

// All managed code is one unit, so scanning it for every frame, as libdw would, is too slow.
static struct error *list_functions(struct debug_info *info, Dwarf_Die *unit, code_ranges **result)
{
    *result = map_get(&info->functions_by_unit, die_key(unit));
    if (*result)
        return NULL;
    code_ranges *functions = ALLOCATED(arena_new(&info->arena, code_ranges, 1));
    TRY(map_put(&info->functions_by_unit, die_key(unit), functions));
    TRY(add_functions(unit, 0, functions));
    vector_sort_by_key(functions);
    *result = functions;
    return NULL;
}

static struct error *name_function(struct debug_info *info, Dwarf_Die *die, const char **name)
{
    Dwarf_Attribute attribute;
    const char *linkage =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    if (!linkage)
        linkage = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
    if (linkage && string_starts_with(linkage, "_Z"))
        *name = ALLOCATED(symbol_demangle(linkage, &info->arena));
    else
        *name = dwarf_diename(die);
    return NULL;
}

// This moves `scope` to the function that is inlined into it at the address, if there is one.
static bool enter_inlined(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die block = *scope;
    for (unsigned depth = 0; depth < DEEPEST_TYPE; depth++) {
        Dwarf_Die child;
        int tag = 0;
        die_each_child (child, &block) {
            if (dwarf_haspc(&child, address) == 1) {
                tag = dwarf_tag(&child);
                break;
            }
        }
        if (tag == DW_TAG_inlined_subroutine)
            *scope = child;
        if (tag != DW_TAG_lexical_block)
            return tag == DW_TAG_inlined_subroutine;
        block = child;
    }
    return false;
}

static void place_at_call(Dwarf_Die *unit, Dwarf_Die *inlined, struct source_position *position)
{
    Dwarf_Files *files;
    uint64_t file;
    uint64_t line;
    if (die_number(inlined, DW_AT_call_file, &file) &&
        die_number(inlined, DW_AT_call_line, &line) && dwarf_getsrcfiles(unit, &files, NULL) == 0) {
        position->file = dwarf_filesrc(files, file, NULL, NULL);
        position->line = (unsigned)line;
    }
}

static void place_at_address(Dwarf_Die *unit, uint64_t address, struct source_position *position)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number;
    if (line && dwarf_lineno(line, &number) == 0 && number > 0) {
        position->file = dwarf_linesrc(line, NULL, NULL);
        position->line = (unsigned)number;
    }
}

struct error *debug_info_find_scopes(struct debug_info *info, uint64_t address,
                                     struct code_scopes *scopes)
{
    scopes->unit = NULL;
    scopes->count = 0;
    if (!info->dwarf)
        return NULL;
    address -= info->image->bias;
    TRY(list_units(info));
    struct code_range *unit = vector_find_range(&info->units, address);
    if (!unit)
        return NULL;

    code_ranges *functions;
    TRY(list_functions(info, &unit->die, &functions));
    struct code_range *function = vector_find_range(functions, address);
    // Code without an entry, such as a compiler's stub, would inherit the line before it.
    if (function || functions->count == 0 || dwarf_srclang(&unit->die) == DW_LANG_Mips_Assembler)
        scopes->unit = &unit->die;
    if (!function)
        return NULL;
    scopes->dies[0] = function->die;
    for (scopes->count = 1; scopes->count < MOST_INLINED; scopes->count++) {
        scopes->dies[scopes->count] = scopes->dies[scopes->count - 1];
        if (!enter_inlined(&scopes->dies[scopes->count], address))
            break;
    }
    return NULL;
}

struct error *debug_info_source_chain(struct debug_data *data, uint64_t address,
                                      struct source_chain *chain)
{
    struct debug_info *info = debug_info_of(data);
    struct code_scopes scopes;
    TRY(debug_info_find_scopes(info, address, &scopes));
    *chain = (struct source_chain){.count = max_u64(scopes.count, 1)};
    if (scopes.unit)
        place_at_address(scopes.unit, address - info->image->bias, &chain->positions[0]);
    for (size_t i = 0; i < scopes.count; i++) {
        Dwarf_Die *scope = &scopes.dies[scopes.count - 1 - i];
        TRY(name_function(info, scope, &chain->positions[i].function));
        if (i > 0)
            place_at_call(scopes.unit, scope + 1, &chain->positions[i]);
    }
    return NULL;
}
