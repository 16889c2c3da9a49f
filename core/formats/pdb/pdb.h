// This file reads a PDB, in which Microsoft's compilers and lld describe a PE image. Opening reads
// its directory of streams; each stream is read on first use.
#pragma once

#include "core/formats/debug/debug_data.h"

// An image and its PDB belong together if these are equal.
struct pdb_identity {
    uint8_t guid[16];
    uint32_t age;
};

struct pdb_file;

// The bytes must outlive the result. The path is for messages.
struct error *pdb_file_create(struct bytes bytes, const char *path, struct pdb_file **result)
    MUST_CHECK;
void pdb_file_destroy(struct pdb_file *file);

struct pdb_identity pdb_file_identity(const struct pdb_file *file);

// This says why the file lacks types and variables, in words that follow its name. The result is
// NULL if it has them.
const char *pdb_file_lack(const struct pdb_file *file);

// A PDB's addresses count from the image's start, so the image's bias is that start. The image and
// the file must outlive the result.
struct error *pdb_debug_data_create(const struct loaded_image *image, struct pdb_file *file,
                                    struct debug_data **result) MUST_CHECK;

// This visits the public symbols, the functions and the globals. Given a name, it quickly visits
// only those that the file's hash tables have under it, which may leave out a name that is
// undecorated or is a function's own.
struct error *pdb_each_symbol(struct pdb_file *file, uint64_t image_start, const char *name,
                              raw_symbol_visitor *visit, void *context) MUST_CHECK;
