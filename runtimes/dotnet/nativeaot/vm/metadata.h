// This file reads the names of types and methods from the reflection metadata that the compiler
// keeps.
#pragma once

#include "runtimes/dotnet/metadata/name_path.h"
#include "runtimes/dotnet/nativeaot/vm/instance.h"

enum handle_kind {
    HANDLE_NULL = 0x00,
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

struct error *metadata_open(struct nativeaot *aot, struct metadata **result) MUST_CHECK;
void metadata_destroy(struct metadata *metadata);

// This makes a handle from the 32-bit form that tables outside the metadata use.
struct handle metadata_token(const struct metadata *metadata, uint32_t token);

// The string is empty if the record is damaged.
struct bytes metadata_string(const struct metadata *metadata, uint32_t offset);

// This returns the public key of the named assembly. The key is empty unless the assembly has a
// strong name.
struct bytes metadata_assembly_key(const struct metadata *metadata, struct bytes name);

struct method_record {
    uint32_t name;
    uint32_t parameters; // This is the offset of its list of generic parameters.
};

struct method_record metadata_method(const struct metadata *metadata, uint32_t offset);

// This appends the names of a method record's generic parameters, each ending in NUL.
size_t metadata_parameter_list(const struct metadata *metadata, uint32_t offset,
                               struct text *names);

// An instantiation gives the path of its definition. The result is false if the handle names no
// type.
bool metadata_type_path(const struct metadata *metadata, struct handle type,
                        struct name_path *path);

// These append the names in a list of strings, or a type's arguments or parameters, each ending in
// NUL.
size_t metadata_string_list(const struct metadata *metadata, uint32_t offset, struct text *names);
size_t metadata_type_arguments(const struct metadata *metadata, struct handle type,
                               struct text *names);
