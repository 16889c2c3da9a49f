// .NET 6 and 7 publish nothing. They have the layout of .NET 8, but for the rows that are set here.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is called before any row of the runtime's layout is used.
void clr_set_older_rows(struct coreclr *clr);

// This is called once the runtime's variables and its collector have been found.
void clr_complete_older_rows(struct coreclr *clr);
