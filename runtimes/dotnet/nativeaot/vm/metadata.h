// The reflection metadata that the compiler keeps, read for the names of types and methods.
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

// From the 32-bit form that tables outside the metadata use.
struct handle metadata_token(const struct metadata *metadata, uint32_t token);

// Empty if the record is damaged.
struct bytes metadata_string(const struct metadata *metadata, uint32_t offset);

// The public key of the assembly with this name is empty unless that has a strong name.
struct bytes metadata_assembly_key(const struct metadata *metadata, struct bytes name);

struct method_record {
    uint32_t name;
    uint32_t parameters; // where its list of generic parameters is
};

struct method_record metadata_method(const struct metadata *metadata, uint32_t offset);

// Appends the names of a method record's generic parameters, each ending in NUL.
size_t metadata_parameter_list(const struct metadata *metadata, uint32_t offset,
                               struct text *names);

// An instantiation gives the path of its definition. False if the handle names no type.
bool metadata_type_path(const struct metadata *metadata, struct handle type,
                        struct name_path *path);

// Appends the names in a list of strings, or a type's arguments or parameters, each ending in NUL.
size_t metadata_string_list(const struct metadata *metadata, uint32_t offset, struct text *names);
size_t metadata_type_arguments(const struct metadata *metadata, struct handle type,
                               struct text *names);
