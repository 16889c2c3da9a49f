// This header has what the files of this folder share.
#pragma once

#include "core/formats/pdb/pdb.h"
#include "core/formats/pe/pe.h"
#include "core/modules/image_format.h"
#include "core/modules/pe/symbol_path.h"

// This is a module's `format_state`.
struct pe_module {
    const struct listed_image *listed;
    struct symbol_path *symbol_path; // All modules share it.

    struct pe_image *image;        // It is NULL until the headers have been read.
    struct pe_code_view code_view; // Its name is NULL while no PDB is known to belong to the image.

    uint8_t build_id[PE_GUID_SIZE]; // This is the GUID in the order in which it is written.

    // This is made from the image's file, for a dump that lacks the image. It has the module's
    // size.
    uint8_t *loaded;

    struct mapped_file binary;
    struct mapped_file pdb_bytes;
    struct pdb_file *pdb;

    // These two are addresses in ntdll.dll, and 0 in any other module.
    bool has_read_landmarks;
    uint64_t thread_start;
    uint64_t exception_dispatcher;
};

static inline struct pe_module *pe_module_of(const struct module *module)
{
    return module->format_state;
}

// This gives the image as it is in the target, whose missing pages come from the module's file.
struct error *pe_module_image(struct module *module, const struct pe_image **result) MUST_CHECK;

// This is the same, but never looks for the file. The result is NULL if the dump lacks the headers.
struct error *pe_module_dumped_image(struct module *module, const struct pe_image **result)
    MUST_CHECK;

// This learns from a CodeView record, which must last, which PDB belongs to the module.
void pe_module_use_code_view(struct module *module, struct bytes record);

// The rest are members of struct image_format.
struct error *pe_module_accept_executable(struct module *module, const char *path) MUST_CHECK;
struct error *pe_module_search_binary(struct module *module) MUST_CHECK;
struct error *pe_module_search_pdb(struct module *module) MUST_CHECK;
void pe_module_describe_build(const struct module *module, bool is_debug_file, struct text *text);

struct error *pe_module_each_indexed_symbol(struct module *module, const char *name,
                                            raw_symbol_visitor *visit, void *context) MUST_CHECK;
struct error *pe_module_each_symbol(struct module *module, raw_symbol_visitor *visit, void *context)
    MUST_CHECK;
bool pe_module_symbol_reaches(struct module *module, uint64_t symbol, uint64_t address);
const char *pe_module_demangle(const char *raw_name, struct arena *arena);

struct error *pe_module_find_caller(struct module *module, uint64_t address,
                                    const struct registers *registers, struct caller *caller)
    MUST_CHECK;
