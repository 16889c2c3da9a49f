// Types as the metadata's signatures spell them.
#pragma once

#include "runtimes/dotnet/coreclr/types.h"

// Reads a type from a signature of one of the owner's members. `definition` is the assembly that
// the signature is in.
struct error *clr_type_of_signature(struct coreclr *clr, const struct clr_type *owner,
                                    struct assembly *definition, struct cursor *signature,
                                    struct clr_type **result) MUST_CHECK;
