// This header has the parts of a PDB that hold wherever its image is loaded. An address here counts
// from the image's start.
#pragma once

#include "core/base/map.h"
#include "core/base/ranges.h"
#include "core/formats/pdb/codeview.h"
#include "core/formats/pdb/msf.h"
#include "core/formats/pdb/pdb.h"

enum {
    PDB_INFO_STREAM = 1,
    PDB_TPI_STREAM = 2,
    PDB_DBI_STREAM = 3,
    PDB_IPI_STREAM = 4,
};

// This is the code of a function, or a chunk of it that the compiler has moved away.
struct pdb_code {
    uint64_t start;
    uint64_t end;
    uint64_t function; // This is the offset of the function's record among its unit's symbols.
    uint64_t chunk;    // It is 0 for the function's main body.
};

// These are the lines of one run of code.
struct pdb_line_table {
    uint64_t start;
    uint64_t end;
    struct bytes blocks;
};

// A unit is one object file that was linked. Microsoft calls it a module.
struct pdb_unit {
    const char *name;
    uint16_t stream;
    uint32_t symbols_size;
    uint32_t old_lines_size;
    uint32_t lines_size;

    bool has_code;
    struct bytes symbols;
    VECTOR(struct pdb_code) code;

    bool has_lines;
    VECTOR(struct pdb_line_table) line_tables;
    struct bytes source_files;
    struct map inlinees; // For the id of a function, it points to its first file and line.
    struct bytes imports;
    struct bytes exports;
};

// A contribution is a range of the image that came from one unit.
struct pdb_contribution {
    uint64_t start;
    uint64_t end;
    uint16_t unit;
};

// The TPI stream has the types, and the IPI stream the ids of functions. Both number their records.
struct pdb_type_stream {
    bool is_read;
    struct bytes header;
    struct bytes records;
    uint32_t first;
    VECTOR(uint32_t) offsets;
};

struct pdb_file {
    struct msf msf;
    struct pdb_identity identity;
    bool is_stripped; // It may still have some types, as Windows's own PDBs do.
    bool is_fastlink; // Its indices of types are those of the object files.
    uint32_t names_stream;
    uint16_t globals_stream;
    uint16_t publics_stream;
    uint16_t records_stream;

    bool has_units;
    struct bytes section_headers;
    struct bytes raw_contributions;
    VECTOR(struct pdb_unit) units;
    bool has_contributions;
    VECTOR(struct pdb_contribution) contributions;

    struct pdb_type_stream types;
    struct pdb_type_stream ids;
    bool has_type_names;
    struct map types_by_name; // Its values are struct pdb_namesake.
};

// This finds the pairs of 32-bit keys and values in a hash table, and moves past it.
struct bytes pdb_take_table(struct cursor *cursor);

// This reads the stream called /names. The string is NULL if none begins at the offset.
struct error *pdb_string_at(struct pdb_file *file, uint32_t offset, const char **string) MUST_CHECK;

// This lists the units and the sections. The rest of this header needs it to have been called.
struct error *pdb_list_units(struct pdb_file *file) MUST_CHECK;

// The result is 0 if there is no such place, as for what the linker dropped.
uint64_t pdb_address(const struct pdb_file *file, uint16_t section, uint32_t offset);

// This reads an offset and then a section's number.
uint64_t pdb_take_address(const struct pdb_file *file, struct cursor *cursor);

struct pdb_section {
    struct address_range range; // It is empty if no section has the address.
    bool is_code;
};

struct pdb_section pdb_section_at(const struct pdb_file *file, uint64_t address);

// The result is NULL if no unit gave what is at the address.
struct error *pdb_contribution_at(struct pdb_file *file, uint64_t address,
                                  const struct pdb_contribution **result) MUST_CHECK;
