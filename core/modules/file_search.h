// This file tries, in order, the places where a module's files may be. Only core/modules/ uses it.
#pragma once

#include "core/files/mapped_file.h"
#include "core/modules/module.h"

// Each fills in the module's file_search. Finding nothing is not an error.
struct error *module_search_binary(struct module *module) MUST_CHECK;
struct error *module_search_debug_file(struct module *module) MUST_CHECK;

// This uses the file that the user named as the executable, or says why it is the wrong one.
struct error *module_accept_executable(struct module *module, const char *path) MUST_CHECK;

// This opens a mapped file that has no build ID to check, at its own path under the sysroot.
struct error *data_file_open(const struct search_paths *paths, const char *path,
                             struct mapped_file *file) MUST_CHECK;

// This is like data_file_open(), but first looks where the file may have been copied along with a
// dump. The caller must check that it is the right file.
struct error *modules_search_data_file(const struct modules *modules, const char *path,
                                       struct mapped_file *file) MUST_CHECK;

// This looks for the file into which dwz has moved what several debug files shared.
struct error *module_search_supplement(struct module *module, const struct elf_file *debug,
                                       const char *name, struct bytes build_id,
                                       struct file_search *search) MUST_CHECK;
