#include "core/formats/elf/mini_debug_info.h"

#include <archive.h>

#include "core/base/text.h"

#define LARGEST (256 * MIB)

static bool unpack(struct archive *archive, struct bytes packed, struct text *image)
{
    struct archive_entry *entry;
    char block[16 * KIB];
    la_ssize_t size = -1;
    archive_read_support_filter_xz(archive);
    archive_read_support_format_raw(archive);
    if (archive_read_open_memory(archive, packed.data, packed.size) != ARCHIVE_OK ||
        archive_read_next_header(archive, &entry) != ARCHIVE_OK)
        return false;
    while (image->length < LARGEST && !image->exhausted &&
           (size = archive_read_data(archive, block, sizeof(block))) > 0)
        text_append_bytes(image, block, (size_t)size);
    return size == 0;
}

struct error *mini_debug_info_open(const struct elf_file *binary, struct elf_file **result)
{
    GElf_Shdr section;
    AUTO_TEXT struct text image = {0};
    *result = NULL;
    if (!elf_file_section(binary, ".gnu_debugdata", &section))
        return NULL;
    struct archive *archive = ALLOCATED(archive_read_new());
    bool is_whole =
        unpack(archive, bytes_slice(binary->bytes, section.sh_offset, section.sh_size), &image);
    archive_read_free(archive);
    TRY(text_check(&image));
    return is_whole ? error_keep_fatal(
                          elf_file_adopt(binary->path, TAKE(image.data), image.length, result))
                    : NULL;
}
