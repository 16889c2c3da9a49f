// These rules hold what a plugin knows of particular libraries, as data. Paths and leak suspects
// are chosen with them; no size or count depends on them.
#pragma once

#include "core/base/text.h"

enum library_role {
    // The object is a collection, a part of one, a wrapper or a delegate, which nobody would blame.
    LIBRARY_INTERNAL = 1 << 0,

    // People know the object by name, as they do a cache or an executor.
    LIBRARY_OWNER = 1 << 1,

    // The object is one of many that an owner keeps, such as a timer. All that have the same owner
    // and callback are one suspect.
    LIBRARY_MEMBER = 1 << 2,

    // A member's owner is told from others only by the field that holds it, even a library's.
    LIBRARY_ANY_FIELD = 1 << 3,

    // The object serves one request or operation, so a path avoids it.
    LIBRARY_PASSING = 1 << 4,

    // The compiler made the object to hold a method's variables, which may be the program's own.
    LIBRARY_VARIABLES = 1 << 5,
};

// In a table the first rule that matches a type's whole name applies, and a NULL pattern ends it.
struct library_rule {
    const char *pattern;
    unsigned roles;

    // For an owner this replaces the type's name, unless it is NULL. For a member it is its owner's
    // name, with which the names of the owner's own parts, other than arrays, begin too.
    const char *owner;

    // This field of a member refers to its owner. If it is NULL, the owner is on the member's path.
    const char *owner_field;

    // The object is a global variable, whose name has the strings that these fields lead to, as in
    // "module.name/name". It is NULL for any other.
    const char *name_fields;
};

// For a type that no rule matches, this gives a rule without roles. The table may be NULL.
static inline const struct library_rule *library_rule_find(const struct library_rule *table,
                                                           const char *type)
{
    static const struct library_rule none = {0};
    while (table && table->pattern && !glob_match(table->pattern, type))
        table++;
    return table ? table : &none;
}
