// This file finds the runtime's variables where it does not publish them: from g_dacTable, by a
// search of its data, or from its code.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This gives the address that g_dacTable has at an index.
struct error *clr_read_dac_table(struct coreclr *clr, uint64_t index, uint64_t *address) MUST_CHECK;

// This is the `derive` of the runtime's layout. A row whose evidence is not as expected stays
// unknown.
struct error *clr_derive_row(void *context, size_t row) MUST_CHECK;
