// This file spells the names of .NET's types and members, whichever metadata their parts come from.
#pragma once

#include "core/plugin.h"

// This is one level of a type's full name: an assembly, a namespace or a type.
struct name_part {
    struct bytes name; // A generic type's name ends in "`" and its own number of arguments.
    enum {
        PART_ASSEMBLY,
        PART_NAMESPACE,
        PART_TYPE
    } kind;
};

enum {
    MOST_NAME_PARTS = 48
};

// The outermost part comes first.
struct name_path {
    struct name_part parts[MOST_NAME_PARTS];
    size_t count;
};

// This appends the name as ClrMD spells it: "Outer<A>+Inner<B, C>". `arguments` holds `count`
// names, each ending in NUL; where they run out, a generic type shows "<T>" or "<T1, T2>".
void name_path_append(const struct name_path *path, const char *arguments, size_t count,
                      struct text *text);

// A property's backing field goes by the property's name. The result is NULL if memory ran out.
const char *managed_field_name(struct arena *arena, const char *name);

// This says whether a method of this name comes with the runtime, and is not the program's own.
bool is_library_method(const char *name);

// This says whether a method's full name is the wanted one, which may leave out all type arguments.
bool method_is_called(const char *name, const char *wanted);

// This says whether a method is the runtime's own code that looks for an exception's handler, or
// that gives up.
bool is_dispatcher_method(const char *name);
