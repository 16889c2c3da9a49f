// This file finds which of a target's mappings are loaded ELF images.
#pragma once

#include "core/modules/module.h"

struct error *elf_modules_discover(struct modules *modules) MUST_CHECK;
