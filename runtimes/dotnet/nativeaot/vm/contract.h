// From .NET 11 on, Native AOT has a contract descriptor in the place of its debug header.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This sets the instance's version and its published values.
struct error *aot_contract_read(struct nativeaot *aot) MUST_CHECK;

// This sets the rows that the debug header used to have, and the descriptor has in another form or
// not at all.
struct error *aot_contract_set_rows(struct nativeaot *aot) MUST_CHECK;
