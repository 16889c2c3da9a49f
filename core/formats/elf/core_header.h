// These functions read the header of a 64-bit ELF file and its list of segments, from as much of
// the file as there is. libelf cannot do that: a core may be cut off, or still on its way through a
// pipe.
#pragma once

#include <elf.h>

#include "core/base/bytes.h"

struct core_header {
    Elf64_Ehdr elf;
    uint64_t segment_count;

    // The record that has the count is missing, so the count is from where the notes begin.
    bool is_count_inferred;
};

// The result is false unless the bytes begin with a whole ELF header.
bool core_header_read(struct bytes file, struct core_header *header);

// The result is false if the bytes lack that entry of the list.
bool core_header_segment(const struct core_header *header, struct bytes file, uint64_t index,
                         Elf64_Phdr *segment);

// This gives the offset after the list of segments.
static inline uint64_t core_header_list_end(const struct core_header *header)
{
    return header->elf.e_phoff + header->segment_count * sizeof(Elf64_Phdr);
}
