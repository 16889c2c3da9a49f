// Finds which of a target's mappings are loaded ELF images. For module.c only.
#pragma once

#include "core/modules/module.h"

struct error *modules_discover(struct modules *modules) MUST_CHECK;
