// This file tries, in order, the places where an ELF module's files may be.
#pragma once

#include "core/formats/elf/elf_file.h"
#include "core/modules/module.h"

static inline struct elf_file *elf_file_of(const struct module_file *file)
{
    return file ? file->opened : NULL;
}

// Each fills in the module's file_search. Finding nothing is not an error.
struct error *elf_module_search_binary(struct module *module) MUST_CHECK;
struct error *elf_module_search_debug_file(struct module *module) MUST_CHECK;

// This uses the file that the user named as the executable, or says why it is the wrong one.
struct error *elf_module_accept_executable(struct module *module, const char *path) MUST_CHECK;

// This looks for the file into which dwz has moved what several debug files shared.
struct error *elf_module_search_supplement(struct module *module, const struct elf_file *debug,
                                           const char *name, struct bytes build_id,
                                           struct file_search *search) MUST_CHECK;
