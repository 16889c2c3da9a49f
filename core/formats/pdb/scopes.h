// This file finds the function that has an address, and those that are inlined there.
#pragma once

#include "core/formats/pdb/symbol_records.h"

struct pdb_scope {
    struct codeview_record record;

    // These two place the address in an inlined function's source.
    int64_t line_offset; // It counts from the function's first line.
    int64_t file;        // It is negative for the file in which the function begins.
};

// The function that has the frame is first, and each further one is inlined in the one before.
struct pdb_scopes {
    struct pdb_unit *unit; // It is NULL if no unit has the address.
    struct pdb_code code;
    struct pdb_scope all[MOST_INLINED];
    size_t count;
};

struct error *pdb_find_scopes(struct pdb_file *file, uint64_t address, struct pdb_scopes *scopes)
    MUST_CHECK;

// This gives the id of the function that an inline site is a copy of.
static inline uint32_t pdb_inlinee(struct codeview_record site)
{
    cursor_take(&site.body, 2 * sizeof(uint32_t));
    return take_u32(&site.body);
}
