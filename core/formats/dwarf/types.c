// This file turns DWARF's type entries into the model of core/api/types.h, each of them once.

#include <limits.h>

#include "core/formats/dwarf/reader.h"

enum {
    MOST_DIMENSIONS = 16
};

struct dwarf_record {
    struct record record; // It is first, so that its pointer can be cast to a dwarf_record.
    struct debug_info *info;
    Dwarf_Die die;
};

static struct error *convert(struct debug_info *info, Dwarf_Die *die, unsigned depth,
                             const struct type **result);

static struct error *convert_referenced(struct debug_info *info, Dwarf_Die *die, unsigned depth,
                                        const struct type **result)
{
    Dwarf_Die referenced;
    *result = &type_void;
    if (!die_reference(die, DW_AT_type, &referenced))
        return NULL;
    return convert(info, &referenced, depth + 1, result);
}

static const char *qualified_name(const struct debug_info *info, Dwarf_Die *die)
{
    const struct named_die *named = map_get(&info->named_by_die, die_key(die));
    const char *name = named ? named->names.name : dwarf_diename(die);
    return name ? name : "(anonymous)";
}

static struct error *new_type(struct debug_info *info, Dwarf_Die *die, enum type_kind kind,
                              struct type **result)
{
    struct type *type = ALLOCATED(arena_new(&info->arena, struct type, 1));
    type->kind = kind;
    type->name = qualified_name(info, die);
    die_number(die, DW_AT_byte_size, &type->size);
    *result = type;
    return NULL;
}

static struct error *convert_base(struct debug_info *info, Dwarf_Die *die,
                                  const struct type **result)
{
    uint64_t encoding = 0;
    die_number(die, DW_AT_encoding, &encoding);
    struct type *type;
    TRY(new_type(info, die, TYPE_INTEGER, &type));
    type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    if (encoding == DW_ATE_boolean)
        type->kind = TYPE_BOOL;
    else if (encoding == DW_ATE_float)
        type->kind = TYPE_FLOAT;
    else if (encoding == DW_ATE_complex_float)
        type->kind = TYPE_RECORD;
    else if (encoding == DW_ATE_UTF || string_equal(type->name, "char"))
        type->kind = TYPE_CHARACTER;
    *result = type;
    return NULL;
}

static struct error *convert_enum(struct debug_info *info, Dwarf_Die *die, unsigned depth,
                                  const struct type **result)
{
    struct type *type;
    const struct type *underlying;
    TRY(new_type(info, die, TYPE_ENUM, &type));
    TRY(convert_referenced(info, die, depth, &underlying));
    type->is_signed = underlying->is_signed;
    type->size = type->size ? type->size : underlying->size;

    AUTO_VECTOR VECTOR(struct enumerator) all = {0};
    Dwarf_Die child;
    die_each_child (child, die) {
        struct enumerator one = {.name = dwarf_diename(&child)};
        if (!one.name || !die_number(&child, DW_AT_const_value, &one.value))
            continue;
        one.value = value_of_bits(type, one.value).bits;
        TRY(vector_push(&all, one));
    }
    type->enumerators =
        ALLOCATED(arena_copy(&info->arena, all.items, all.count, sizeof(*all.items)));
    type->enumerator_count = all.count;
    *result = type;
    return NULL;
}

static uint64_t subrange_length(Dwarf_Die *subrange)
{
    uint64_t number;
    if (die_number(subrange, DW_AT_count, &number))
        return number;
    return die_number(subrange, DW_AT_upper_bound, &number) ? number + 1 : 0;
}

static struct error *convert_array(struct debug_info *info, Dwarf_Die *die, unsigned depth,
                                   const struct type **result)
{
    uint64_t lengths[MOST_DIMENSIONS];
    size_t rank = 0;
    Dwarf_Die child;
    die_each_child (child, die) {
        if (dwarf_tag(&child) == DW_TAG_subrange_type && rank < MOST_DIMENSIONS)
            lengths[rank++] = subrange_length(&child);
    }
    TRY(convert_referenced(info, die, depth, result));
    while (rank > 0)
        *result = ALLOCATED(type_array_of(&info->arena, *result, lengths[--rank]));
    return NULL;
}

static struct error *convert_function(struct debug_info *info, Dwarf_Die *die, unsigned depth,
                                      const struct type **result)
{
    AUTO_TEXT struct text parameters = {0};
    const struct type *part;
    Dwarf_Die child;
    die_each_child (child, die) {
        TRY(convert_referenced(info, &child, depth, &part));
        bool variadic = dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        text_format(&parameters, "%s%s", parameters.length ? ", " : "",
                    variadic ? "..." : part->name);
    }
    TRY(convert_referenced(info, die, depth, &part));
    const char *name = arena_format(&info->arena, "%s (%s)", part->name, text_string(&parameters));
    struct type *type = ALLOCATED(type_renamed(&info->arena, &type_function, name));
    type->suffix_length = parameters.length + strlen("()");
    *result = type;
    return text_check(&parameters);
}

// gcc and clang both locate a virtual base as: dup, deref, constant, minus, deref, plus.
static void read_location_expression(Dwarf_Die *die, struct member *member)
{
    enum {
        VIRTUAL_BASE_LENGTH = 6,
        SLOT_OPERATION = 2
    };
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(die, DW_AT_data_member_location, &attribute), &operations,
                          &count) != 0)
        return;
    if (count == 1) {
        member->offset = operations[0].number;
    } else if (count == VIRTUAL_BASE_LENGTH) {
        const Dwarf_Op *slot = &operations[SLOT_OPERATION];
        bool is_literal = slot->atom >= DW_OP_lit0 && slot->atom <= DW_OP_lit31;
        member->virtual_base_slot = is_literal ? (uint64_t)(slot->atom - DW_OP_lit0) : slot->number;
    }
}

static void place_member(Dwarf_Die *die, struct member *member)
{
    if (!die_number(die, DW_AT_data_member_location, &member->offset))
        read_location_expression(die, member);
    uint64_t bit_size;
    if (!die_number(die, DW_AT_bit_size, &bit_size))
        return;

    uint64_t first_bit = 0;
    uint64_t from_top;
    if (die_number(die, DW_AT_bit_offset, &from_top)) {
        // DWARF 3 counts from the most significant bit of a storage unit.
        uint64_t unit = member->type->size;
        die_number(die, DW_AT_byte_size, &unit);
        first_bit = unit * CHAR_BIT - from_top - bit_size;
    } else {
        die_number(die, DW_AT_data_bit_offset, &first_bit);
    }
    member->offset += first_bit / CHAR_BIT;
    member->bit_offset = (unsigned)(first_bit % CHAR_BIT);
    member->bit_size = (unsigned)min_u64(bit_size, UINT16_MAX);
}

static struct error *read_member(struct debug_info *info, Dwarf_Die *die, struct member *member)
{
    int tag = dwarf_tag(die);
    *member = (struct member){.name = dwarf_diename(die), .is_base = tag == DW_TAG_inheritance};
    TRY(convert_referenced(info, die, 0, &member->type));
    member->is_static = tag == DW_TAG_variable || dwarf_hasattr(die, DW_AT_declaration);
    if (!member->is_static) {
        place_member(die, member);
        return NULL;
    }
    return debug_info_find_variable(&info->data, qualified_name(info, die), &member->variable);
}

static struct error *load_members(struct record *record)
{
    struct dwarf_record *source = (struct dwarf_record *)record;
    AUTO_VECTOR VECTOR(struct member) all = {0};
    Dwarf_Die child;
    die_each_child (child, &source->die) {
        int tag = dwarf_tag(&child);
        if (tag != DW_TAG_member && tag != DW_TAG_inheritance && tag != DW_TAG_variable)
            continue;
        struct member member;
        TRY(read_member(source->info, &child, &member));
        TRY(vector_push(&all, member));
    }
    record->members.items =
        ALLOCATED(arena_copy(&source->info->arena, all.items, all.count, sizeof(*all.items)));
    record->members.count = all.count;
    return NULL;
}

static struct error *convert_record(struct debug_info *info, Dwarf_Die *die, unsigned depth,
                                    const struct type **result)
{
    if (dwarf_hasattr(die, DW_AT_declaration)) {
        struct named_die *definition;
        TRY(debug_info_look_up(&info->types_by_name, qualified_name(info, die), &definition));
        if (definition && dwarf_tag(&definition->die) != DW_TAG_typedef)
            return convert(info, &definition->die, depth + 1, result);
    }
    struct type *type;
    TRY(new_type(info, die, TYPE_RECORD, &type));
    struct dwarf_record *record = ALLOCATED(arena_new(&info->arena, struct dwarf_record, 1));
    *record = (struct dwarf_record){.record.load = load_members, .info = info, .die = *die};
    type->record = &record->record;
    *result = type;
    return NULL;
}

static struct error *convert_wrapper(struct debug_info *info, Dwarf_Die *die, unsigned depth,
                                     const struct type **result)
{
    struct arena *arena = &info->arena;
    const struct type *inner;
    TRY(convert_referenced(info, die, depth, &inner));
    switch (dwarf_tag(die)) {
    case DW_TAG_pointer_type:
        inner = type_pointer_to(arena, inner, "*");
        break;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        inner = type_pointer_to(arena, inner, "&");
        break;
    case DW_TAG_typedef:
        inner = type_renamed(arena, inner, qualified_name(info, die));
        break;
    case DW_TAG_const_type:
        if (inner->kind != TYPE_POINTER && inner->suffix_length == 0)
            inner = type_renamed(arena, inner, arena_format(arena, "const %s", inner->name));
        break;
    case DW_TAG_ptr_to_member_type:
        inner = type_renamed(arena, &type_long, "(pointer to member)");
        break;
    default:
        break;
    }
    *result = ALLOCATED(inner);
    return NULL;
}

static bool is_written_in_c(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

// Only the index has definitions from other units, and the scopes of names, of which C has none.
// A local variable may lead to a type before anything has been looked up by name.
static bool needs_index(Dwarf_Die *die)
{
    return dwarf_hasattr(die, DW_AT_declaration) ||
           (dwarf_tag(die) != DW_TAG_base_type && dwarf_diename(die) && !is_written_in_c(die));
}

static struct error *convert(struct debug_info *info, Dwarf_Die *die, unsigned depth,
                             const struct type **result)
{
    *result = map_get(&info->converted_types, die_key(die));
    if (*result)
        return NULL;
    if (depth > DEEPEST_TYPE)
        return error_create(ERROR_CORRUPT, "a type in %s is nested too deeply", info->image->name);
    if (!info->indexed && needs_index(die))
        TRY(debug_info_index(info));

    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
        TRY(convert_base(info, die, result));
        break;
    case DW_TAG_enumeration_type:
        TRY(convert_enum(info, die, depth, result));
        break;
    case DW_TAG_array_type:
        TRY(convert_array(info, die, depth, result));
        break;
    case DW_TAG_subroutine_type:
        TRY(convert_function(info, die, depth, result));
        break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        TRY(convert_record(info, die, depth, result));
        break;
    default:
        TRY(convert_wrapper(info, die, depth, result));
    }
    return map_put(&info->converted_types, die_key(die), (void *)*result);
}

struct error *debug_info_convert_type(struct debug_info *info, Dwarf_Die *die,
                                      const struct type **result)
{
    return convert(info, die, 0, result);
}

struct error *debug_info_convert_type_of(struct debug_info *info, Dwarf_Die *die,
                                         const struct type **result)
{
    return convert_referenced(info, die, 0, result);
}

struct error *debug_info_find_type(struct debug_data *data, const char *name,
                                   const struct type **result)
{
    struct debug_info *info = debug_info_of(data);
    struct named_die *named;
    *result = NULL;
    TRY(debug_info_index(info));
    TRY(debug_info_look_up(&info->types_by_name, name, &named));
    return named ? debug_info_convert_type(info, &named->die, result) : NULL;
}
