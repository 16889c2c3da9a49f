// This is the image format of Linux: ELF files, with DWARF.
#pragma once

#include "core/modules/image_format.h"

extern const struct image_format elf_image_format;
