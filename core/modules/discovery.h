// This file finds which of a target's mappings are loaded ELF images. Only module_list.c uses it.
#pragma once

#include "core/modules/module.h"

struct error *modules_discover(struct modules *modules) MUST_CHECK;
