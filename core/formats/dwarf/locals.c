// This file reads a frame's arguments and local variables.

#include "core/formats/dwarf/frame_values.h"

struct listing {
    const struct code_frame *frame;
    local_visitor *visit;
    void *context;
};

static struct error *visit_variable(const struct listing *listing, Dwarf_Die *die)
{
    struct local local = {.name = dwarf_diename(die),
                          .is_argument = dwarf_tag(die) == DW_TAG_formal_parameter};
    const struct type *type;
    // The compiler's own variables, such as __PRETTY_FUNCTION__, are of no interest.
    if (!local.name || dwarf_hasattr(die, DW_AT_declaration) ||
        (!local.is_argument && dwarf_hasattr_integrate(die, DW_AT_artificial)))
        return NULL;
    TRY(debug_info_convert_type_of(debug_info_of(listing->frame->data), die, &type));
    AUTO_ERROR struct error *error = frame_read_variable(listing->frame, die, type, &local.value);
    if (error_is_fatal(error))
        return TAKE(error);
    local.problem = error ? error->message : NULL;
    return listing->visit(listing->context, &local);
}

static bool find_instance(Dwarf_Die *scope, const Dwarf_Die *abstract, Dwarf_Die *instance)
{
    Dwarf_Die origin;
    die_each_child (*instance, scope) {
        if (die_reference(instance, DW_AT_abstract_origin, &origin) &&
            origin.addr == abstract->addr)
            return true;
    }
    return false;
}

// An inlined or cloned copy of a function lists only the variables that are left in it, and in any
// order, so the list of its abstract origin is followed.
static struct error *visit_scope(const struct listing *listing, Dwarf_Die *scope, int tag)
{
    Dwarf_Die origin;
    Dwarf_Die child;
    if (die_reference(scope, DW_AT_abstract_origin, &origin)) {
        die_each_child (child, &origin) {
            Dwarf_Die instance;
            if (dwarf_tag(&child) == tag)
                TRY(visit_variable(listing,
                                   find_instance(scope, &child, &instance) ? &instance : &child));
        }
    } else {
        origin.addr = NULL;
    }
    die_each_child (child, scope) {
        if (dwarf_tag(&child) == tag &&
            !(origin.addr && dwarf_hasattr(&child, DW_AT_abstract_origin)))
            TRY(visit_variable(listing, &child));
    }
    return NULL;
}

static bool enter_block(Dwarf_Die *scope, uint64_t address, Dwarf_Die *block)
{
    die_each_child (*block, scope) {
        if (dwarf_tag(block) == DW_TAG_lexical_block && dwarf_haspc(block, address) == 1)
            return true;
    }
    return false;
}

struct error *debug_info_each_local(const struct code_frame *frame, size_t inlined,
                                    local_visitor *visit, void *context)
{
    struct code_scopes scopes;
    struct listing listing = {frame, visit, context};
    uint64_t address = frame->address - frame->is_return_address;
    TRY(debug_info_find_scopes(debug_info_of(frame->data), address, &scopes));
    if (inlined >= scopes.count)
        return error_create(ERROR_NOT_FOUND, "the DWARF of %s does not describe this function",
                            debug_info_of(frame->data)->image->name);
    Dwarf_Die blocks[DEEPEST_TYPE] = {scopes.dies[scopes.count - 1 - inlined]};
    size_t depth = 1;
    while (depth < DEEPEST_TYPE &&
           enter_block(&blocks[depth - 1], address - debug_info_of(frame->data)->image->bias,
                       &blocks[depth]))
        depth++;
    TRY(visit_scope(&listing, &blocks[0], DW_TAG_formal_parameter));
    while (depth-- > 0)
        TRY(visit_scope(&listing, &blocks[depth], DW_TAG_variable));
    return NULL;
}
