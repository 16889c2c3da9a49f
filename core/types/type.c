#include "core/types/type.h"

#include <inttypes.h>

#include "core/base/vector.h"

#define INTEGER(NAME, SIZE, SIGNED)                                                                \
    {                                                                                              \
        .kind = TYPE_INTEGER, .name = (NAME), .size = (SIZE), .is_signed = (SIGNED)                \
    }

const struct type type_void = {.kind = TYPE_VOID, .name = "void"};
const struct type type_bool = {.kind = TYPE_BOOL, .name = "bool", .size = 1};
const struct type type_char = {
    .kind = TYPE_CHARACTER, .name = "char", .size = 1, .is_signed = true};
const struct type type_int = INTEGER("int", 4, true);
const struct type type_long = INTEGER("long", 8, true);
const struct type type_unsigned_long = INTEGER("unsigned long", 8, false);
const struct type type_double = {.kind = TYPE_FLOAT, .name = "double", .size = 8};
const struct type type_text = {.kind = TYPE_TEXT, .name = "text"};
const struct type type_function = {.kind = TYPE_FUNCTION, .name = "function"};
const struct type type_object = {
    .kind = TYPE_REFERENCE,
    .name = "object",
    .size = 8,
    .is_managed = true,
    .encoding = {.size = 8},
};

static const struct type other_builtins[] = {
    {.kind = TYPE_FLOAT, .name = "float", .size = 4},
    {.kind = TYPE_CHARACTER, .name = "char16_t", .size = 2},
    INTEGER("signed char", 1, true),
    INTEGER("unsigned char", 1, false),
    INTEGER("short", 2, true),
    INTEGER("unsigned short", 2, false),
    INTEGER("unsigned int", 4, false),
    INTEGER("long long", 8, true),
    INTEGER("unsigned long long", 8, false),
    INTEGER("int8_t", 1, true),
    INTEGER("uint8_t", 1, false),
    INTEGER("int16_t", 2, true),
    INTEGER("uint16_t", 2, false),
    INTEGER("int32_t", 4, true),
    INTEGER("uint32_t", 4, false),
    INTEGER("int64_t", 8, true),
    INTEGER("uint64_t", 8, false),
    INTEGER("intptr_t", 8, true),
    INTEGER("uintptr_t", 8, false),
    INTEGER("size_t", 8, false),
};

const struct type *type_builtin(const char *name)
{
    static const struct type *const named[] = {
        &type_void, &type_bool,          &type_char,   &type_int,
        &type_long, &type_unsigned_long, &type_double, &type_object,
    };
    array_each (type, named) {
        if (string_equal((*type)->name, name))
            return *type;
    }
    array_each (type, other_builtins) {
        if (string_equal(type->name, name))
            return type;
    }
    return NULL;
}

// This names the type as C would: the new declarator goes between the element's prefix and its
// suffix.
static const struct type *derive(struct arena *arena, struct type derived, const char *before,
                                 const char *after)
{
    const struct type *element = derived.element;
    size_t prefix = strlen(element->name) - element->suffix_length;
    bool joins = prefix == 0 || strchr("*&( ", element->name[prefix - 1]);
    derived.suffix_length = strlen(after) + element->suffix_length;
    derived.name = arena_format(arena, "%.*s%s%s%s%s", (int)prefix, element->name, joins ? "" : " ",
                                before, after, element->name + prefix);
    return derived.name ? arena_copy(arena, &derived, 1, sizeof(derived)) : NULL;
}

const struct type *type_pointer_to(struct arena *arena, const struct type *element,
                                   const char *mark)
{
    struct type pointer = {.kind = TYPE_POINTER, .size = sizeof(uint64_t), .element = element};
    if (element->suffix_length == 0 || element->kind == TYPE_POINTER)
        return derive(arena, pointer, mark, "");
    return derive(arena, pointer, mark[0] == '*' ? "(*" : "(&", ")");
}

const struct type *type_array_of(struct arena *arena, const struct type *element, uint64_t length)
{
    struct type array = {.kind = TYPE_ARRAY, .element = element, .length = length};
    array.size = element->size * length;
    const char *bounds = arena_format(arena, "[%" PRIu64 "]", length);
    return bounds ? derive(arena, array, "", bounds) : NULL;
}

struct type *type_renamed(struct arena *arena, const struct type *type, const char *name)
{
    struct type *copy = name ? arena_copy(arena, type, 1, sizeof(*type)) : NULL;
    if (copy) {
        copy->name = name;
        copy->suffix_length = 0;
    }
    return copy;
}

struct error *type_members(const struct type *type, struct member_list *members)
{
    struct record *record = type->record;
    if (record && record->load) {
        TRY(record->load(record));
        record->load = NULL;
    }
    *members = record ? record->members : (struct member_list){0};
    return NULL;
}

static struct error *search_members(const struct type *type, const char *name, unsigned depth,
                                    struct member *found)
{
    struct member_list members;
    TRY(type_members(type, &members));
    vector_each (member, &members) {
        if (member->name && string_equal(member->name, name)) {
            *found = *member;
            return NULL;
        }
    }
    vector_each (member, &members) {
        if (member->name || member->virtual_base_slot || depth >= DEEPEST_TYPE)
            continue;
        TRY(search_members(member->type, name, depth + 1, found));
        if (found->type) {
            found->offset += member->offset;
            break;
        }
    }
    return NULL;
}

struct error *type_find_member(const struct type *type, const char *name, struct member *member)
{
    *member = (struct member){0};
    TRY(search_members(type, name, 0, member));
    if (!member->type)
        return error_create(ERROR_NOT_FOUND, "%s has no member %s", type->name, name);
    return NULL;
}

bool type_append_enum_name(const struct type *type, uint64_t value, struct text *text)
{
    size_t single_bits = 0;
    uint64_t named_bits = 0;
    for (size_t i = 0; i < type->enumerator_count; i++) {
        const struct enumerator *known = &type->enumerators[i];
        if (known->value == value) {
            text_append(text, known->name);
            return true;
        }
        if (__builtin_popcountll(known->value) == 1) {
            single_bits++;
            named_bits |= known->value;
        }
    }
    // DWARF does not mark an enum as flags, but flags are mostly single bits. An enum of only 0, 1
    // and 2 is a sequence.
    bool is_flags = single_bits > 2 && single_bits * 3 >= (type->enumerator_count - 1) * 2;
    if (!is_flags || value == 0 || (value & ~named_bits))
        return false;
    for (size_t i = 0; i < type->enumerator_count && value; i++) {
        const struct enumerator *known = &type->enumerators[i];
        if (__builtin_popcountll(known->value) == 1 && (value & known->value)) {
            value &= ~known->value;
            text_format(text, "%s%s", known->name, value ? " | " : "");
        }
    }
    return true;
}
