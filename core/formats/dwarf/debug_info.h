// This file is the reader of debug data for DWARF. Names are indexed on the first look-up by name.
#pragma once

#include "core/formats/debug/debug_data.h"
#include "core/formats/elf/elf_file.h"

struct debug_info;

// The image and the file must outlive the result. The result is NULL if the file has no DWARF.
struct error *debug_info_create(const struct loaded_image *image, const struct elf_file *file,
                                struct debug_data **result) MUST_CHECK;

// The result is NULL unless the data are DWARF.
struct debug_info *debug_info_of(struct debug_data *data);

// dwz moves what several debug files share into a supplement. The name is NULL if it has not.
// DWARF without its supplement must not be used, since libdw would open whatever path it names.
const char *debug_info_supplement_name(const struct debug_info *info, struct bytes *build_id);

// The result is false if the file has no DWARF.
bool debug_info_use_supplement(struct debug_info *info, const struct elf_file *file);
