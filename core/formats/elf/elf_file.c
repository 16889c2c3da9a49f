#include "core/formats/elf/elf_file.h"

#include <elfutils/libdwelf.h>

#include "core/base/text.h"
#include "core/files/rooted_path.h"

static bool has_contents(const struct elf_file *file, const char *section)
{
    GElf_Shdr header;
    return elf_file_section(file, section, &header) && header.sh_type != SHT_NOBITS;
}

static struct error *examine(struct elf_file *file, const char *path)
{
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || gelf_getclass(file->elf) != ELFCLASS64)
        return error_create(ERROR_USAGE, "%s is not a 64-bit ELF file", path);
    file->path = ALLOCATED(strdup(path));
    file->bytes.data = (const uint8_t *)elf_rawfile(file->elf, &file->bytes.size);

    const void *build_id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);
    if (size > 0)
        file->build_id = (struct bytes){build_id, (size_t)size};

    GElf_Shdr text;
    file->has_code = !elf_file_section(file, ".text", &text) || text.sh_type != SHT_NOBITS;
    file->has_dwarf = has_contents(file, ".debug_info") || has_contents(file, ".zdebug_info");
    return NULL;
}

struct error *elf_file_open(const char *root, const char *path, struct elf_file **result)
{
    AUTO_ELF_FILE struct elf_file *file = ALLOCATED(calloc(1, sizeof(*file)));
    file->descriptor = -1;
    TRY(rooted_path_open(root, path, &file->descriptor));
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    AUTO_TEXT struct text name = {0};
    if (root)
        rooted_path_resolve(&name, root, path);
    else
        text_append(&name, path);
    TRY(text_check(&name));
    TRY(examine(file, text_string(&name)));
    *result = TAKE(file);
    return NULL;
}

struct error *elf_file_adopt(const char *name, void *image, size_t size, struct elf_file **result)
{
    AUTO_FREE void *owned = image;
    AUTO_ELF_FILE struct elf_file *file = ALLOCATED(calloc(1, sizeof(*file)));
    file->descriptor = -1;
    file->image = TAKE(owned);
    elf_version(EV_CURRENT);
    file->elf = elf_memory(file->image, size);
    TRY(examine(file, name));
    *result = TAKE(file);
    return NULL;
}

void elf_file_destroy(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    close_indirect(&file->descriptor);
    free(file->image);
    free(file->path);
    free(file);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, header)) {
        const char *section_name = elf_strptr(file->elf, names, header->sh_name);
        if (section_name && string_equal(section_name, name))
            return section;
    }
    return NULL;
}

struct bytes elf_file_read_only_bytes(const struct elf_file *file, uint64_t address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W))
            continue;
        uint64_t start = align_down(segment.p_vaddr, SMALLEST_PAGE);
        uint64_t end = align_up(segment.p_vaddr + segment.p_filesz, SMALLEST_PAGE);
        if (address >= start && address < end)
            return bytes_slice(file->bytes, segment.p_offset + address - segment.p_vaddr,
                               end - address);
    }
    return (struct bytes){0};
}
