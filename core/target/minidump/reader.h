// The files of this folder share these, to make a target of a minidump.
#pragma once

#include "core/formats/minidump/minidump.h"
#include "core/target/target.h"

// A piece is a run of memory that the dumper meant to write.
struct piece {
    uint64_t start;
    uint64_t end;
    struct bytes bytes; // These are the ones that the file really has.
};

// The pieces are in address order, and do not overlap.
typedef VECTOR(struct piece) piece_vector;

struct error *minidump_read_pieces(struct minidump *dump, piece_vector *pieces) MUST_CHECK;
struct error *minidump_read_images(struct minidump *dump, struct target *target) MUST_CHECK;
struct error *minidump_read_threads(struct minidump *dump, struct target *target) MUST_CHECK;

// This needs the target's images.
struct error *minidump_read_mappings(const struct minidump *dump, const piece_vector *pieces,
                                     struct target *target) MUST_CHECK;

// This reads what is known of the process and its machine. It needs the threads and the memory.
struct error *minidump_read_facts(const struct minidump *dump, struct target *target) MUST_CHECK;
