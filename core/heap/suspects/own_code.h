// This file says which of a heap's types are the program's own, and what part the libraries' types
// play.
#pragma once

#include "core/heap/graph/retention.h"

// These are the user's corrections. Each is NULL, or globs with commas between them, which match a
// type's name or its module's.
struct code_choice {
    const char *own;
    const char *library;
};

struct type_facts {
    bool is_own;      // An array never counts as the program's own.
    bool is_internal; // The type is an array of references, or its rule says so.
    const struct library_rule *rule;

    // This is the index of the first type that has the same name, as copies of a class do.
    uint32_t group;

    uint64_t live_count; // The first type of a group counts the whole group's live objects here.
    uint64_t loader;
};

// A zeroed own_code is empty.
struct own_code {
    const struct retention *retention;
    struct type_facts *types; // Each type is at its index, and one more entry serves holders.
    size_t type_count;
    struct map stems; // These are the outermost namespaces of the program's own types.
    struct arena arena;
};

// The retention must outlive `code`.
struct error *own_code_init(struct own_code *code, const struct retention *retention,
                            const struct code_choice *choice) MUST_CHECK;
void own_code_deinit(struct own_code *code);

// These two judge by name alone. They serve a base class, a structure, or a member such as
// "Shop.Cart.Add", for which no object on the heap says whose it is.
bool own_code_has_name(const struct own_code *code, const char *name);
bool own_code_has_member(const struct own_code *code, const char *name);

// A holder, and a type that was met after the graph was built, have facts without any role.
static inline const struct type_facts *facts_at(const struct own_code *code, uint32_t position)
{
    return &code->types[min_u64(type_at(code->retention, position), code->type_count)];
}

static inline bool has_role(const struct type_facts *facts, enum library_role role)
{
    return facts->rule->roles & role;
}
