#include "core/formats/elf/core_header.h"

static bool copy_record(struct bytes file, uint64_t offset, size_t size, void *record)
{
    struct bytes found = bytes_slice(file, offset, size);
    if (found.size == size)
        memcpy(record, found.data, size);
    return found.size == size;
}

// With PN_XNUM, the true number of segments is in the first section header. The kernel puts that
// last, but its notes follow the list of segments at once, and so give its length too.
bool core_header_read(struct bytes file, struct core_header *header)
{
    Elf64_Ehdr *elf = &header->elf;
    *header = (struct core_header){0};
    if (!copy_record(file, 0, sizeof(*elf), elf) || memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    header->segment_count = elf->e_phnum;
    if (elf->e_phnum != PN_XNUM || elf->e_shoff == 0)
        return true;
    Elf64_Shdr section;
    Elf64_Phdr notes;
    header->is_count_inferred = !copy_record(file, elf->e_shoff, sizeof(section), &section);
    if (!header->is_count_inferred)
        header->segment_count = section.sh_info;
    else if (core_header_segment(header, file, 0, &notes))
        header->segment_count = (notes.p_offset - elf->e_phoff) / sizeof(notes);
    return true;
}

bool core_header_segment(const struct core_header *header, struct bytes file, uint64_t index,
                         Elf64_Phdr *segment)
{
    struct bytes list = bytes_slice(file, header->elf.e_phoff, SIZE_MAX);
    return index < header->segment_count &&
           copy_record(list, index * sizeof(*segment), sizeof(*segment), segment);
}
