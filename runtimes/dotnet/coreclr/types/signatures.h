// This file reads types as the metadata's signatures spell them.
#pragma once

#include "runtimes/dotnet/coreclr/types/types.h"

// A scope says what the variables in a signature of one of the owner's members stand for.
struct signature_scope {
    const struct clr_type *owner;
    struct assembly *assembly; // The signature is in this assembly.
    struct clr_type **method_arguments;
    size_t method_argument_count;
};

struct error *clr_type_of_signature(struct coreclr *clr, const struct signature_scope *scope,
                                    struct cursor *signature, struct clr_type **result) MUST_CHECK;
