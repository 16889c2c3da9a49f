// This file looks names up in all modules, the executable first. A name may begin with "module!".
#pragma once

#include "core/modules/symbol_table.h"
#include "core/types/value.h"

// This splits "module!rest". The module is NULL if the name has none.
struct error *lookup_split_module(const struct modules *modules, const char *name,
                                  struct module **module, const char **rest) MUST_CHECK;

// These fail with ERROR_NOT_FOUND.
struct error *lookup_symbol(const struct modules *modules, const char *name, struct symbol *symbol)
    MUST_CHECK;
struct error *lookup_type(const struct modules *modules, const char *name, const struct type **type)
    MUST_CHECK;

// This finds a global, an enumerator or a function.
struct error *lookup_value(const struct modules *modules, const char *name, struct value *value)
    MUST_CHECK;

// The value has its type from debug data if it can, and is otherwise unsigned bytes of the symbol's
// size.
struct error *symbol_value(const struct symbol *symbol, struct value *value) MUST_CHECK;
