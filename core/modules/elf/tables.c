#include "core/modules/elf/tables.h"

#include <dwarf.h>
#include <inttypes.h>

// This is the header of .eh_frame_hdr, as every linker for 64-bit Linux writes it.
struct frame_index {
    uint8_t version;
    uint8_t pointer_encoding;
    uint8_t count_encoding;
    uint8_t table_encoding;
    int32_t frames;
    uint32_t count;
};

// Both offsets are relative to the start of the index.
struct frame_index_entry {
    int32_t function;
    int32_t description;
};

// This is a frame description entry, with pointers that are relative to themselves.
struct frame_description {
    uint32_t length;
    uint32_t common_part;
    int32_t start;
    uint32_t size;
    uint8_t augmentation_size;
    int32_t language_data;
} __attribute__((packed));

// On arm64 these only mark where code and data begin.
static bool is_mapping_symbol(const char *name)
{
    return name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.');
}

static struct error *list_section(const struct symbol_listing *listing, Elf *elf, Elf_Scn *section,
                                  const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        int binding = GELF_ST_BIND(symbol.st_info);
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        if (!is_function && type != STT_OBJECT && type != STT_NOTYPE)
            continue;
        GElf_Shdr home;
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE ||
            !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) || !(home.sh_flags & SHF_ALLOC))
            continue;
        struct raw_symbol entry = {
            .address = symbol.st_value + listing->bias,
            .size = symbol.st_size,
            .section_end = home.sh_addr + home.sh_size + listing->bias,
            .raw_name = elf_strptr(elf, header->sh_link, symbol.st_name),
            .is_function = is_function || (type == STT_NOTYPE && (home.sh_flags & SHF_EXECINSTR)),
            .strength = binding == STB_LOCAL  ? 0
                        : binding == STB_WEAK ? 1
                                              : 2,
        };
        if (entry.raw_name && entry.raw_name[0] && !is_mapping_symbol(entry.raw_name))
            TRY(listing->visit(listing->context, &entry));
    }
    return NULL;
}

struct error *elf_list_symbols(const struct elf_file *file, const char *table,
                               struct symbol_listing *listing)
{
    GElf_Shdr header;
    Elf_Scn *section = file ? elf_file_section(file, table, &header) : NULL;
    listing->has_table = section && header.sh_type != SHT_NOBITS;
    return listing->has_table ? list_section(listing, file->elf, section, &header) : NULL;
}

static uint64_t offset_by(uint64_t base, int32_t offset)
{
    return base + (uint64_t)(int64_t)offset;
}

// The result is 0 if no function starts at or below the address.
static uint64_t find_description(const struct module_section *section, uint64_t address)
{
    struct frame_index index;
    struct frame_index_entry entry;
    if (section->bytes.size < sizeof(index))
        return 0;
    memcpy(&index, section->bytes.data, sizeof(index));
    if (index.count_encoding != DW_EH_PE_udata4 ||
        index.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return 0;
    uint64_t found = 0;
    size_t low = 0;
    size_t high = min_u64(index.count, (section->bytes.size - sizeof(index)) / sizeof(entry));
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        memcpy(&entry, section->bytes.data + sizeof(index) + middle * sizeof(entry), sizeof(entry));
        if (offset_by(section->range.start, entry.function) > address) {
            high = middle;
        } else {
            found = offset_by(section->range.start, entry.description);
            low = middle + 1;
        }
    }
    return found;
}

struct error *elf_find_function(struct module *module, uint64_t address,
                                struct function_extent *extent)
{
    struct module_section index = {0};
    struct frame_description description = {0};
    TRY(module_require_section(module, ".eh_frame_hdr", &index));
    uint64_t place = find_description(&index, address);
    struct bytes bytes = module_constant_bytes(module, place);
    if (place && bytes.size >= sizeof(description))
        memcpy(&description, bytes.data, sizeof(description));

    *extent = (struct function_extent){
        .start = offset_by(place + offsetof(struct frame_description, start), description.start)};
    extent->end = extent->start + description.size;
    if (description.augmentation_size == sizeof(description.language_data) &&
        description.language_data)
        extent->language_data = offset_by(place + offsetof(struct frame_description, language_data),
                                          description.language_data);
    if (address >= extent->start && address < extent->end)
        return NULL;
    return error_create(ERROR_NOT_FOUND, "%s has no function at 0x%" PRIx64, module->name, address);
}

// A constant pointer has a relative relocation.
struct error *elf_find_pointer(struct module *module, uint64_t *place, uint64_t *value)
{
    struct module_section table = {0};
    Elf64_Rela entry;
    TRY(module_require_section(module, ".rela.dyn", &table));
    for (size_t at = 0; at + sizeof(entry) <= table.bytes.size; at += sizeof(entry)) {
        memcpy(&entry, table.bytes.data + at, sizeof(entry));
        uint64_t own_place = entry.r_offset + module->bias;
        uint64_t own_value = (uint64_t)entry.r_addend + module->bias;
        if (ELF64_R_TYPE(entry.r_info) == module->owner->target->arch->relative_relocation &&
            (*place ? own_place == *place : own_value == *value)) {
            *place = own_place;
            *value = own_value;
            return NULL;
        }
    }
    return error_create(ERROR_NOT_FOUND, "%s has no such constant pointer", module->name);
}
