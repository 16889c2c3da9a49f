#include <elfutils/libdwelf.h>

#include "core/formats/dwarf/reader.h"

static const struct debug_reader dwarf_reader = {
    .destroy = debug_info_destroy,
    .find_type = debug_info_find_type,
    .find_variable = debug_info_find_variable,
    .each_variable = debug_info_each_variable,
    .each_type_name = debug_info_each_type_name,
    .source_chain = debug_info_source_chain,
    .each_local = debug_info_each_local,
};

struct error *debug_info_create(const struct loaded_image *image, const struct elf_file *file,
                                struct debug_data **result)
{
    AUTO_FREE struct debug_info *info = ALLOCATED(calloc(1, sizeof(*info)));
    info->data.reader = &dwarf_reader;
    info->image = image;
    if (file->has_dwarf)
        info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    *result = info->dwarf ? &TAKE(info)->data : NULL;
    return NULL;
}

struct debug_info *debug_info_of(struct debug_data *data)
{
    return data && data->reader == &dwarf_reader ? (struct debug_info *)data : NULL;
}

const char *debug_info_supplement_name(const struct debug_info *info, struct bytes *build_id)
{
    const char *name = NULL;
    const void *id = NULL;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &id);
    *build_id = (struct bytes){id, size > 0 ? (size_t)size : 0};
    return size > 0 ? name : NULL;
}

bool debug_info_use_supplement(struct debug_info *info, const struct elf_file *file)
{
    info->supplement = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (info->supplement)
        dwarf_setalt(info->dwarf, info->supplement);
    return info->supplement != NULL;
}
