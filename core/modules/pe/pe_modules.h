// This is the image format of Windows: PE images, with PDBs.
#pragma once

#include "core/modules/image_format.h"

extern const struct image_format pe_image_format;
