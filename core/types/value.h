// A typed value: a place in target memory, read only when needed, or a number held here.
#pragma once

#include "core/target/target.h"
#include "core/types/type.h"

enum value_storage {
    VALUE_UNKNOWN, // optimised out, or a null cell
    VALUE_IN_MEMORY,
    VALUE_HELD,
};

struct value {
    const struct type *type;
    enum value_storage storage;
    unsigned bit_offset;
    unsigned bit_size;
    union {
        uint64_t address; // in memory
        uint64_t bits;    // held: extended to 64 bits; a reference is the object's address
        double real;
        const char *text;
    };
};

// How a record in memory stands for one value, as a date or an optional does. Either function may
// be NULL. Expressions use the unwrapped value, which is unknown for null, or else the text.
struct presentation {
    struct error *(*format)(struct target *target, struct value record, struct text *text);
    struct error *(*unwrap)(struct target *target, struct value record, struct value *contents);
};

static inline const struct presentation *value_presentation(struct value value)
{
    return value.storage == VALUE_IN_MEMORY ? value.type->presentation : NULL;
}

static inline struct value value_at(const struct type *type, uint64_t address)
{
    return (struct value){.type = type, .storage = VALUE_IN_MEMORY, .address = address};
}

static inline struct value value_unknown(const struct type *type)
{
    return (struct value){.type = type, .storage = VALUE_UNKNOWN};
}

// Cuts or extends the bits to the type, as a C conversion does.
struct value value_of_bits(const struct type *type, uint64_t bits);
struct value value_of_real(const struct type *type, double real);
struct value value_of_text(const char *text);

// From the bytes of a value that has no place in memory. It is unknown if none of them is known, or
// if it is a scalar and any is not.
struct error *value_assemble(struct target *target, const struct type *type, const uint8_t *bytes,
                             const bool *is_known, struct value *value) MUST_CHECK;

// Makes a scalar held. Any other value comes back as it is.
struct error *value_load(struct target *target, struct value value, struct value *loaded)
    MUST_CHECK;

// Loads an integer or an address; an array or a function gives its own address.
struct error *value_bits(struct target *target, struct value value, uint64_t *bits) MUST_CHECK;

// A member of a record in memory.
struct error *value_of_member(struct target *target, struct value record,
                              const struct member *member, struct value *result) MUST_CHECK;
struct error *value_find_member(struct target *target, struct value record, const char *name,
                                struct value *result) MUST_CHECK;
