// This header has one model of types and values for C, C++ and managed code. A typedef is a copy of
// its type under another name. A record's members load on first use. Types belong to whoever made
// them.
#pragma once

#include "core/api/target.h"

enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_CHARACTER,
    TYPE_INTEGER,
    TYPE_ENUM,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_REFERENCE, // A reference leads to an object on a managed heap.
    TYPE_ARRAY,
    TYPE_RECORD,
    TYPE_FUNCTION,
    TYPE_TEXT, // A text is a string that coredig itself holds, such as a literal.
};

struct member {
    const char *name; // The name is NULL for a base class, or an anonymous union or structure.
    const struct type *type;
    uint64_t offset;
    unsigned bit_offset; // Bits are counted from the least significant one at `offset`.
    unsigned bit_size;   // It is 0 unless the member is a bit field.
    bool is_base;
    bool has_base_table; // The member is a virtual base, as Microsoft's ABI places one.

    // A virtual base's offset is stored so many bytes before the vtable. With `has_base_table` it
    // is so far into the table that `offset` points to, and counts from there. The slot is 0 for a
    // fixed offset.
    uint64_t virtual_base_slot;

    bool is_static;
    const struct variable *variable; // This is a static member's definition, or NULL.
};

struct member_list {
    const struct member *items;
    size_t count;
};

struct record {
    struct member_list members;
    struct error *(*load)(struct record *record); // It is NULL once the members are loaded.
};

struct enumerator {
    const char *name;
    uint64_t value; // The value is extended to 64 bits, as the type's sign says.
};

// A resolver serves a collector whose references have colours, or may lead to where an object was.
// A plugin embeds it in its own state.
struct reference_resolver {
    // This gives the address at which the object is now, or 0 for null. `decoded` is never 0. It is
    // called on several threads at once.
    uint64_t (*resolve)(const struct reference_resolver *resolver, uint64_t decoded);

    // This does the same for a word of a frame, where the collector repairs stacks lazily. `callee`
    // is the stack pointer of the frame's callee, or the innermost frame's own. It may be NULL.
    uint64_t (*resolve_local)(const struct reference_resolver *resolver, uint64_t word,
                              uint64_t callee);
};

// An encoding says how a stored reference becomes an address: base + (stored << shift), with 0 for
// null.
struct reference_encoding {
    unsigned size;
    unsigned shift;
    uint64_t base;
    const struct reference_resolver *resolver; // Unless it is NULL, it has the last word.
};

struct type {
    const char *name;
    size_t suffix_length; // So many bytes of the name follow a declarator, as "[5]" does.
    uint64_t size;
    enum type_kind kind;
    bool is_signed;
    bool is_managed;     // A value is shown as its own language would show it.
    bool may_be_address; // The type is an integer that is made to hold addresses, as IntPtr is.

    const struct type *element; // Only a pointer or an array has an element.
    uint64_t length;
    struct record *record;

    // A record that stands for one value has a presentation. It is NULL for any other type.
    const struct presentation *presentation;

    const struct enumerator *enumerators;
    size_t enumerator_count;
    struct reference_encoding encoding;
};

extern const struct type type_void, type_bool, type_char, type_int, type_long, type_unsigned_long,
    type_double, type_text, type_function, type_object;

// This finds one of C's own types or <stdint.h>'s by its normalised name. The result is NULL for
// any other name.
const struct type *type_builtin(const char *name);

// These give NULL if memory ran out. `mark` is "*" or "&".
const struct type *type_pointer_to(struct arena *arena, const struct type *element,
                                   const char *mark);

const struct type *type_array_of(struct arena *arena, const struct type *element, uint64_t length);

struct type *type_renamed(struct arena *arena, const struct type *type, const char *name);

struct error *type_members(const struct type *type, struct member_list *members) MUST_CHECK;

// This searches bases and anonymous members too, and the result's offset is from the start of
// `type`. It fails with ERROR_NOT_FOUND if there is no such member. Members of virtual bases are
// found only through values.
struct error *type_find_member(const struct type *type, const char *name, struct member *member)
    MUST_CHECK;

// This bounds every walk over nested types, which damaged debug data can make endless.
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

// This serves a reference that is stored as a whole word, as in a handle, whatever the encoding.
static inline uint64_t reference_resolve(struct reference_encoding encoding, uint64_t word)
{
    return UNLIKELY(encoding.resolver) && word ? encoding.resolver->resolve(encoding.resolver, word)
                                               : word;
}

static inline uint64_t reference_resolve_local(struct reference_encoding encoding, uint64_t word,
                                               uint64_t callee)
{
    return encoding.resolver && encoding.resolver->resolve_local && word
               ? encoding.resolver->resolve_local(encoding.resolver, word, callee)
               : reference_resolve(encoding, word);
}

static inline uint64_t reference_decode(struct reference_encoding encoding, uint64_t stored)
{
    return reference_resolve(encoding, stored ? encoding.base + (stored << encoding.shift) : 0);
}

enum value_storage {
    VALUE_UNKNOWN, // The value was optimised out, or comes from a null cell.
    VALUE_IN_MEMORY,
    VALUE_HELD,
};

struct value {
    const struct type *type;
    enum value_storage storage;
    unsigned bit_offset;
    unsigned bit_size;
    union {
        uint64_t address; // A value in memory is here.
        uint64_t bits; // A held value is extended to 64 bits. A reference is its object's address.
        double real;
        const char *text;
    };
};

// These are as variable_anchor() and variable_displacement() give them.
struct variable_place {
    uint64_t anchor;
    uint64_t displacement;
};

// A variable is a global, a static member or an enumerator, whatever described it.
struct variable {
    const char *name;  // The name is qualified.
    const char *scope; // It is NULL at the top level.

    // The value is unknown if the variable was optimised out.
    struct error *(*read)(const struct variable *variable, struct value *value);

    // This is NULL if the variable's place is simply the address of its value.
    struct variable_place (*locate)(const struct variable *variable);
};

// A presentation says how a record in memory stands for one value, as a date or an optional does.
// Either function may be NULL. Expressions use the unwrapped value, which is unknown for null, or
// else the text.
struct presentation {
    struct error *(*format)(struct target *target, struct value record, struct text *text);
    struct error *(*unwrap)(struct target *target, struct value record, struct value *contents);
};

static inline struct value value_at(const struct type *type, uint64_t address)
{
    return (struct value){.type = type, .storage = VALUE_IN_MEMORY, .address = address};
}

static inline struct value value_unknown(const struct type *type)
{
    return (struct value){.type = type, .storage = VALUE_UNKNOWN};
}

// This cuts or extends the bits to the type, as a C conversion does.
struct value value_of_bits(const struct type *type, uint64_t bits);

struct value value_of_real(const struct type *type, double real);

struct value value_of_text(const char *text);

// This makes a value that has no place in memory from its bytes. The value is unknown if none of
// them is known, or if it is a scalar and any is not.
struct error *value_assemble(struct target *target, const struct type *type, const uint8_t *bytes,
                             const bool *is_known, struct value *value) MUST_CHECK;

// This reads a scalar from memory, and gives it as a held value. Any other value comes back as it
// is.
struct error *value_load(struct target *target, struct value value, struct value *loaded)
    MUST_CHECK;

// This loads an integer or an address. An array or a function gives its own address.
struct error *value_bits(struct target *target, struct value value, uint64_t *bits) MUST_CHECK;

struct error *value_find_member(struct target *target, struct value record, const char *name,
                                struct value *result) MUST_CHECK;

typedef struct error *variable_visitor(void *context, const struct variable *variable);
typedef struct error *name_visitor(void *context, const char *name);
