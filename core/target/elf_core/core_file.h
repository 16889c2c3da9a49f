// This file reads ELF core dumps, as the kernel, gcore and createdump write them. Opening reads
// headers and notes.
#pragma once

#include "core/target/dump_format.h"

extern const struct dump_format elf_core_format;
