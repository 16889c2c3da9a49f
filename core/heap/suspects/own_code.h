// Which of a heap's types are the program's own, and what part the libraries' types play.
#pragma once

#include "core/heap/graph/retention.h"

// The user's corrections. Each is NULL, or globs with commas between them, which match a type's
// name or its module's.
struct code_choice {
    const char *own;
    const char *library;
};

struct type_facts {
    bool is_own;      // An array never is.
    bool is_internal; // It is an array of references, or its rule says so.
    const struct library_rule *rule;
    uint32_t group;      // The index of the first type that has its name, as copies of a class do.
    uint64_t live_count; // Of its group, if it is the first.
    uint64_t loader;
};

// A zeroed one is empty.
struct own_code {
    const struct retention *retention;
    struct type_facts *types; // By index, and one more for a holder.
    size_t type_count;
    struct map stems; // The outermost namespaces of the program's own types.
    struct arena arena;
};

// The heap must have its retention.
struct error *own_code_init(struct own_code *code, const struct retention *retention,
                            const struct code_choice *choice) MUST_CHECK;
void own_code_deinit(struct own_code *code);

// These are for a base class, a structure, or a member such as "Shop.Cart.Add", of which no object
// on the heap says whose it is.
bool own_code_has_name(const struct own_code *code, const char *name);
bool own_code_has_member(const struct own_code *code, const char *name);

// A holder, and a type that was met after the graph was built, have no part.
static inline const struct type_facts *facts_at(const struct own_code *code, uint32_t position)
{
    return &code->types[min_u64(type_at(code->retention, position), code->type_count)];
}

static inline bool has_role(const struct type_facts *facts, enum library_role role)
{
    return facts->rule->roles & role;
}
