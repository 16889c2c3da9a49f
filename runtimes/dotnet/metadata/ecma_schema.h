// The sizes and places of the metadata's tables and columns. For ecma.c only.
#pragma once

#include "runtimes/dotnet/metadata/ecma.h"

// From the stream of tables; false if it is malformed.
bool ecma_lay_out_tables(struct ecma *ecma, struct bytes stream);
