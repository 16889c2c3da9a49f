// One model of types for C, C++ and managed code. A typedef is a copy of its type under another
// name. A record's members load on first use. Types belong to whoever made them.
#pragma once

#include "core/base/text.h"

enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_CHARACTER,
    TYPE_INTEGER,
    TYPE_ENUM,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_REFERENCE, // to an object on a managed heap
    TYPE_ARRAY,
    TYPE_RECORD,
    TYPE_FUNCTION,
    TYPE_TEXT, // a string held by coredig itself, such as a literal
};

struct member {
    const char *name; // NULL for a base class and for an anonymous union or structure
    const struct type *type;
    uint64_t offset;
    unsigned bit_offset; // from the least significant bit at `offset`
    unsigned bit_size;   // 0 unless it is a bit field
    bool is_base;
    uint64_t virtual_base_slot; // bytes before the vtable where the offset is; 0 if it is fixed
    bool is_static;
    const struct variable *variable; // a static member's definition; NULL if it has none
};

struct member_list {
    const struct member *items;
    size_t count;
};

struct record {
    struct member_list members;
    struct error *(*load)(struct record *record); // NULL once loaded
};

struct enumerator {
    const char *name;
    uint64_t value; // extended to 64 bits as the type's sign says
};

// How a stored reference becomes an address: base + (stored << shift), with 0 for null.
struct reference_encoding {
    unsigned size;
    unsigned shift;
    uint64_t base;
};

struct type {
    const char *name;
    size_t suffix_length; // how much of the name follows a declarator, as "[5]" does
    uint64_t size;
    enum type_kind kind;
    bool is_signed;
    bool is_managed; // shown as its language would show it

    const struct type *element; // of a pointer or an array
    uint64_t length;
    struct record *record;
    const struct presentation *presentation; // of a record that stands for one value; else NULL
    const struct enumerator *enumerators;
    size_t enumerator_count;
    struct reference_encoding encoding;
};

extern const struct type type_void, type_bool, type_char, type_int, type_long, type_unsigned_long,
    type_double, type_text, type_function, type_object;

// C's own types and <stdint.h>'s, by normalised name; NULL for any other.
const struct type *type_builtin(const char *name);

// These give NULL if memory ran out. `mark` is "*" or "&".
const struct type *type_pointer_to(struct arena *arena, const struct type *element,
                                   const char *mark);
const struct type *type_array_of(struct arena *arena, const struct type *element, uint64_t length);
struct type *type_renamed(struct arena *arena, const struct type *type, const char *name);

struct error *type_members(const struct type *type, struct member_list *members) MUST_CHECK;

// Searches bases and anonymous members too; the result's offset is from the start of `type`.
// Fails with ERROR_NOT_FOUND. Members of virtual bases are found only through values.
struct error *type_find_member(const struct type *type, const char *name, struct member *member)
    MUST_CHECK;

// The name of an enumerator, or names joined by " | " for flags; false if the value has neither.
bool type_append_enum_name(const struct type *type, uint64_t value, struct text *text);

// One spelling for each C++ type name, whichever compiler or debugger wrote it: no needless spaces,
// and `unsigned __int64` and `long unsigned int` both as `unsigned long`.
void type_name_normalise(const char *name, struct text *normal);

// Bounds every walk over nested types, which damaged debug data can make endless.
enum {
    DEEPEST_TYPE = 64
};

static inline bool type_is_integral(const struct type *type)
{
    return type->kind >= TYPE_BOOL && type->kind <= TYPE_ENUM;
}

static inline bool type_is_address(const struct type *type)
{
    return type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
}

static inline bool type_is_scalar(const struct type *type)
{
    return type->kind >= TYPE_BOOL && type->kind <= TYPE_REFERENCE;
}

static inline uint64_t reference_decode(struct reference_encoding encoding, uint64_t stored)
{
    return stored ? encoding.base + (stored << encoding.shift) : 0;
}
