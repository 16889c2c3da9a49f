// This file reads what a value of the target's holds, in the form in which Lua indexes it.
#pragma once

#include "core/heap/objects/object.h"

enum contents_kind {
    CONTENTS_FIELDS,
    CONTENTS_ELEMENTS,
    CONTENTS_ENTRIES, // The value is a collection.
};

struct contents {
    enum contents_kind kind;
    struct value record;
    struct array_contents array;
    uint64_t count; // The value has this many elements or entries.
};

// A loaded value also has the object that it refers to, if any.
struct loaded_value {
    struct value value;
    struct heap_object object;
};

enum {
    REMEMBERED = 4096
};

// This caches what is known of types, since a loop asks the same of millions of objects. It must be
// zeroed when the target changes.
struct type_memory {
    struct ordinary_type {
        const struct heap_type *type; // The type is not a string, a box, an array or a collection.
        const struct type *fields;
    } ordinary[REMEMBERED];
    struct remembered_field {
        const struct type *record;
        struct member member;
    } fields[REMEMBERED];
};

struct error *contents_of(struct program *program, struct type_memory *memory,
                          const struct loaded_value *loaded, struct contents *contents) MUST_CHECK;
struct error *contents_find_field(struct program *program, struct type_memory *memory,
                                  struct value record, const char *name, struct value *field)
    MUST_CHECK;

// A field's key is its name, and a list's item has none.
typedef VECTOR(struct entry) entry_list;
struct error *contents_list(struct program *program, const struct loaded_value *loaded,
                            const struct contents *contents, entry_list *entries) MUST_CHECK;

// This loads the value. What Lua has a type for becomes a cell, with any text in the buffer, and
// for anything else `is_plain` is false.
struct error *value_to_plain(struct program *program, const struct type_memory *memory,
                             struct loaded_value *loaded, struct text *buffer, struct cell *cell,
                             bool *is_plain) MUST_CHECK;
