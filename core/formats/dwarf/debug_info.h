// This file reads the DWARF of one image: types and globals by their qualified names, and source
// positions. Names are indexed on the first look-up by name. Nothing here may be used from two
// threads at once.
#pragma once

#include "core/api/code.h"
#include "core/base/progress.h"
#include "core/formats/elf/elf_file.h"
#include "core/types/value.h"

// This is the program or the library that DWARF describes, as it was loaded.
struct dwarf_image {
    const char *name;
    uint64_t bias;         // It is the run-time address less the link-time address.
    struct target *target; // DWARF's expressions read its memory.
    struct progress *progress;

    // This compilation unit's compiler is known to give globals wrong locations. It may be NULL.
    const char *misplacing_unit;
};

struct debug_info;

// The image and the file must outlive the result. Without a file, the result describes nothing.
struct error *debug_info_create(const struct dwarf_image *image, const struct elf_file *file,
                                struct debug_info **result) MUST_CHECK;
void debug_info_destroy(struct debug_info *info);
bool debug_info_is_empty(const struct debug_info *info);

// dwz moves what several debug files share into a supplement. The name is NULL if it has not.
const char *debug_info_supplement_name(const struct debug_info *info, struct bytes *build_id);

// Without its supplement the DWARF is dropped, since libdw would open whatever path it names.
void debug_info_use_supplement(struct debug_info *info, const struct elf_file *file);

// These two leave the result NULL if there is no such name.
struct error *debug_info_find_type(struct debug_info *info, const char *name,
                                   const struct type **result) MUST_CHECK;
struct error *debug_info_find_variable(struct debug_info *info, const char *name,
                                       const struct variable **result) MUST_CHECK;

// These visit every variable that has a place in memory, and every type's name.
struct error *debug_info_each_variable(struct debug_info *info, variable_visitor *visit,
                                       void *context) MUST_CHECK;
struct error *debug_info_each_type_name(struct debug_info *info, name_visitor *visit, void *context)
    MUST_CHECK;

struct error *debug_info_source_chain(struct debug_info *info, uint64_t address,
                                      struct source_chain *chain) MUST_CHECK;
