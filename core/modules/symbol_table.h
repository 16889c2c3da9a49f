// A module's ELF symbols, by address and by demangled name. Names omit parameter lists, and live as
// long as the module.
#pragma once

#include "core/api/modules.h"
#include "core/modules/module.h"

void symbol_table_destroy(struct symbol_table *table);
