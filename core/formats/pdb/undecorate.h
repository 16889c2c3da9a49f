// This file turns the names that Microsoft's C++ compiler gives to symbols back into those of the
// source, without the types of their parameters.
#pragma once

#include "core/base/text.h"

// This appends a name such as "Shop::Cart::operator=" or "Shop::Cart::`vftable'". It appends
// nothing and returns false for a name that is not decorated, or is of a template or a function's
// local.
bool pdb_undecorate(const char *decorated, struct text *name);
