// This file reads the types of a method's parameters and locals, and the parameters' names, from
// its metadata.
#pragma once

#include "runtimes/dotnet/coreclr/types/signatures.h"

struct method_variable {
    const char *name; // The name is "" unless the metadata has one.
    struct clr_type *type;
    bool is_by_reference; // What is stored is the address of a value of the type.
};

struct method_variables {
    struct method_variable *items;
    size_t count;
};

struct method_signature {
    struct signature_scope scope;
    uint32_t row;
    struct method_variables arguments; // The first may be `this`.
    const char *parameters;            // This list is as in struct source_position.
    struct method_variables locals;    // The items are NULL until they have been asked for.
    bool is_passing;                   // The method may be unloaded.
};

// The address is a MethodDesc's, and the result lives as long as the instance. This fails with
// ERROR_NOT_FOUND for a method that has no metadata.
struct error *method_signature_find(struct coreclr *clr, uint64_t address,
                                    struct method_signature **result) MUST_CHECK;

// This fills in the locals, in the order of their slots, unless that has been done.
struct error *method_signature_load_locals(struct coreclr *clr, struct method_signature *signature)
    MUST_CHECK;
