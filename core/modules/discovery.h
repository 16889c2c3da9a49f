// Finds which of a target's mappings are loaded ELF images. For module.c only.
#pragma once

#include "core/modules/module.h"

struct error *discover_modules(struct modules *modules) MUST_CHECK;
