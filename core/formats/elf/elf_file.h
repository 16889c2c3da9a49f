// An elf_file is an ELF program, library or debug file, opened through libelf.
#pragma once

#include <gelf.h>

#include "core/base/bytes.h"
#include "core/base/error.h"

struct elf_file {
    char *path;
    Elf *elf;
    struct bytes bytes;
    struct bytes build_id; // It is empty if the file has no build ID.
    bool has_code;         // It is false in a separate debug file.
    bool has_dwarf;
    int descriptor;
    void *image;
};

// The root is as for rooted_path_open().
struct error *elf_file_open(const char *root, const char *path, struct elf_file **result)
    MUST_CHECK;

// This takes over the image, which must come from malloc, whether or not it succeeds.
struct error *elf_file_adopt(const char *name, void *image, size_t size, struct elf_file **result)
    MUST_CHECK;
void elf_file_destroy(struct elf_file *file);

static inline void elf_file_destroy_indirect(struct elf_file **file)
{
    elf_file_destroy(*file);
}

#define AUTO_ELF_FILE CLEANUP(elf_file_destroy_indirect)

// The result is NULL if there is no such section.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

// This gives what the file has at a link-time address, up to the end of the segment's last page.
// The result is empty unless that segment is read-only.
struct bytes elf_file_read_only_bytes(const struct elf_file *file, uint64_t address);
