// The reflection metadata that the compiler keeps, read for the names of types and methods.
#pragma once

#include "runtimes/dotnet/nativeaot/instance.h"

enum handle_kind {
    HANDLE_NULL = 0x00,
    HANDLE_STRING = 0x1a,
    HANDLE_GENERIC_PARAMETER = 0x26,
    HANDLE_NAMESPACE_DEFINITION = 0x2f,
    HANDLE_NAMESPACE_REFERENCE = 0x30,
    HANDLE_VECTOR = 0x37,
    HANDLE_SCOPE_DEFINITION = 0x38,
    HANDLE_SCOPE_REFERENCE = 0x39,
    HANDLE_TYPE_DEFINITION = 0x3a,
    HANDLE_INSTANTIATION = 0x3c,
    HANDLE_TYPE_REFERENCE = 0x3d,
    HANDLE_TYPE_SPECIFICATION = 0x3e,
};

struct handle {
    enum handle_kind kind;
    uint32_t offset;
};

// One level of a type's full name: an assembly, a namespace or a type.
struct name_part {
    struct bytes name; // a generic type's ends in "`" and its own number of arguments
    enum {
        PART_ASSEMBLY,
        PART_NAMESPACE,
        PART_TYPE
    } kind;
};

enum {
    MOST_NAME_PARTS = 48
};

// Outermost first.
struct name_path {
    struct name_part parts[MOST_NAME_PARTS];
    size_t count;
};

struct error *metadata_open(struct nativeaot *aot, struct metadata **result) MUST_CHECK;
void metadata_destroy(struct metadata *metadata);

// From the 32-bit form that tables outside the metadata use.
struct handle metadata_token(const struct metadata *metadata, uint32_t token);

// Empty if the record is damaged.
struct bytes metadata_string(const struct metadata *metadata, uint32_t offset);

// An instantiation gives the path of its definition. False if the handle names no type.
bool metadata_type_path(const struct metadata *metadata, struct handle type,
                        struct name_path *path);

// Appends the names in a list of strings, or a type's arguments or parameters, each ending in NUL.
size_t metadata_string_list(const struct metadata *metadata, uint32_t offset, struct text *names);
size_t metadata_type_arguments(const struct metadata *metadata, struct handle type,
                               struct text *names);

// As ClrMD spells it: "Outer<A>+Inner<B, C>". `arguments` holds `count` names, each ending in NUL;
// where they run out, a generic type shows "<T>" or "<T1, T2>".
void name_path_append(const struct name_path *path, const char *arguments, size_t count,
                      struct text *text);
