// This file tells a program's own assemblies from those of the framework and of third parties.
#pragma once

#include "runtimes/dotnet/metadata/name_path.h"

struct assembly_identity {
    const char *name;
    struct bytes key; // The public key is empty unless the assembly has a strong name.
};

// The entry assembly's name is empty if the program has none.
bool assembly_is_library(const struct assembly_identity *assembly,
                         const struct assembly_identity *entry);

// This returns the namespace of a type, which is that of the outermost type around it. The result
// is NULL if memory ran out.
const char *name_path_namespace(const struct name_path *path, struct arena *arena);

// Without its assembly, a method or a field is judged by its namespace alone.
bool member_is_library(const char *name);
