// This file finds the records of types by their indices and by their names, and takes them apart.
#pragma once

#include "core/formats/pdb/file.h"

// A lower index stands for one of the language's own types, and has no record.
enum {
    FIRST_TYPE_INDEX = 0x1000
};

// These two fail if there is no such record.
struct error *pdb_type_record(struct pdb_file *file, uint32_t index, struct codeview_record *record)
    MUST_CHECK;
struct error *pdb_id_record(struct pdb_file *file, uint32_t index, struct codeview_record *record)
    MUST_CHECK;

// A tag is a class, a structure, a union or an enum.
struct pdb_tag {
    const char *name;
    const char *unique_name; // It is NULL if the compiler gave none.
    uint64_t size;
    uint32_t fields;
    uint32_t underlying; // It is 0 unless the tag is an enum.
    bool is_declaration;
    bool is_local;
};

// The result is false if the record is no tag.
bool pdb_read_tag(struct codeview_record record, struct pdb_tag *tag);

// These are the definitions that have one name, the preferred one first.
struct pdb_namesake {
    const char *name;
    uint32_t index;
    struct pdb_namesake *next;
};

// This fills in `types_by_name`.
struct error *pdb_index_type_names(struct pdb_file *file) MUST_CHECK;

// This gives the index of the definition that a declaration stands for, or 0 if there is none.
struct error *pdb_find_definition(struct pdb_file *file, const struct pdb_tag *declaration,
                                  uint32_t *index) MUST_CHECK;

// A field is a member, a base, a method, a nested type or an enumerator.
struct pdb_field {
    uint16_t kind;
    uint32_t type;
    uint64_t number;  // This is an offset, or an enumerator's value.
    uint64_t slot;    // This is a virtual base's index in its table of offsets.
    const char *name; // It is NULL for a base, and for the pointer to the vftable.
};

typedef struct error *pdb_field_visitor(void *context, const struct pdb_field *field);

struct error *pdb_each_field(struct pdb_file *file, uint32_t list, pdb_field_visitor *visit,
                             void *context) MUST_CHECK;
