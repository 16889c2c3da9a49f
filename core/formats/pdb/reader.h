// This header has what the files that turn a PDB's records into types and values share.
#pragma once

#include "core/formats/pdb/symbol_records.h"
#include "core/formats/pdb/type_records.h"

struct pdb_data {
    struct debug_data data; // It is first, so that its pointer can be cast to a pdb_data.
    const struct loaded_image *image;
    struct pdb_file *file;
    struct arena arena;

    struct map types;          // Its keys are the indices of types.
    struct map typedefs;       // Its keys are names.
    struct map variables;      // Its keys are the addresses of their names in the file.
    struct map function_names; // Its keys are the ids of inlined functions.

    // These map the plain spelling of a name to the file's, where the two differ.
    bool has_spellings;
    struct map spellings;

    bool has_enumerators;
    struct map enumerators; // Its keys are names without their scopes.
};

struct error *pdb_convert_type(struct pdb_data *data, uint32_t index, const struct type **result)
    MUST_CHECK;

// This gives a type's size without converting it. The size is 0 if it is unknown.
struct error *pdb_type_size(struct pdb_file *file, uint32_t index, uint64_t *size) MUST_CHECK;

// This makes the record whose members are read from this list of fields on first use.
struct error *pdb_record_create(struct pdb_data *data, const struct pdb_tag *tag,
                                struct record **result) MUST_CHECK;

// These take a name as the file spells it, and leave the result NULL if there is none.
struct error *pdb_find_type(struct pdb_data *data, const char *name, const struct type **result)
    MUST_CHECK;
struct error *pdb_find_global(struct pdb_data *data, const char *name,
                              const struct variable **result) MUST_CHECK;
struct error *pdb_find_enumerator(struct pdb_data *data, const char *name,
                                  const struct variable **result) MUST_CHECK;

// The result is NULL unless the file spells the name in another way.
struct error *pdb_find_spelling(struct pdb_data *data, const char *name, const char **result)
    MUST_CHECK;

// This gives the length of what comes before a name's last "::", or 0 if it has no scope.
size_t pdb_scope_length(const char *name);

// This reads a global, a function's static variable or a constant.
struct error *pdb_symbol_value(struct pdb_data *data, const struct pdb_symbol *symbol,
                               struct value *value) MUST_CHECK;

struct error *pdb_each_variable(struct debug_data *data, variable_visitor *visit, void *context)
    MUST_CHECK;
struct error *pdb_source_chain(struct debug_data *data, uint64_t address,
                               struct source_chain *chain) MUST_CHECK;
struct error *pdb_each_local(const struct code_frame *frame, size_t inlined, local_visitor *visit,
                             void *context) MUST_CHECK;
