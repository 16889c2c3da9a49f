// A runtime's layout is data, whose interface is in core/api/layout.h. Each address, offset and
// size is a row, resolved on first use from the best source at hand: what the runtime publishes,
// then symbols and DWARF, then disassembly or a search, then a table by version. A row remembers
// its source.
#pragma once

#include "core/api/layout.h"
#include "core/modules/module.h"

// The result is NULL for a row without a source.
const char *layout_source_name(enum layout_source source);
