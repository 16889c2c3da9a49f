// This file works out the sizes and places of the metadata's tables and columns, for ecma.c only.
#pragma once

#include "runtimes/dotnet/metadata/ecma.h"

// This reads the stream of tables, and returns false if that is malformed.
bool ecma_lay_out_tables(struct ecma *ecma, struct bytes stream);
