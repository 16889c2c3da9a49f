// A symbol table has a module's symbols, by address and by demangled name. Its look-ups are
// declared in core/api/modules.h.
#pragma once

#include "core/api/modules.h"
#include "core/modules/module.h"

void symbol_table_destroy(struct symbol_table *table);
