// This file finds functions, code and data in a module that has no symbols.

#include <dwarf.h>
#include <inttypes.h>

#include "core/api/machine_code.h"
#include "core/modules/module.h"

enum {
    LONGEST_FUNCTION = 64 * 1024,
    LONGEST_THUNK = 8, // This counts instructions.
};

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

struct section {
    uint64_t address;
    struct bytes bytes;
};

static struct error *find_section(struct module *module, const char *name, struct section *section)
{
    struct elf_file *file;
    GElf_Shdr header;
    TRY(module_binary(module, &file));
    if (!elf_file_section(file, name, &header))
        return error_create(ERROR_NOT_FOUND, "%s has no section %s", module->name, name);
    *section = (struct section){header.sh_addr + module->bias,
                                bytes_slice(file->bytes, header.sh_offset, header.sh_size)};
    return NULL;
}

static uint64_t offset_by(uint64_t base, int32_t offset)
{
    return base + (uint64_t)(int64_t)offset;
}

// The result is 0 if no function starts at or below the address.
static uint64_t find_description(const struct section *section, uint64_t address)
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
        if (offset_by(section->address, entry.function) > address) {
            high = middle;
        } else {
            found = offset_by(section->address, entry.description);
            low = middle + 1;
        }
    }
    return found;
}

struct error *module_function_at(struct module *module, uint64_t address,
                                 struct function_extent *extent)
{
    struct section index = {0};
    struct frame_description description = {0};
    TRY(find_section(module, ".eh_frame_hdr", &index));
    uint64_t place = find_description(&index, address);
    struct bytes bytes = elf_file_read_only_bytes(module->binary.file, place - module->bias);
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

// Without call-frame information a function ends where control neither falls through nor has been
// seen to branch to. `furthest` is the highest target so far.
static bool is_past_function(const instructions *code, const struct instruction *next,
                             uint64_t *furthest)
{
    if (code->count == 0)
        return false;
    const struct instruction *last = vector_last(code);
    bool is_tail_call = last->is_jump && code->count > 1 && string_equal(last[-1].text, "pop rbp");
    if (last->is_branch && !last->is_call && !is_tail_call && last->access_size == 0)
        *furthest = max_u64(*furthest, last->target);
    bool is_between_functions = string_starts_with(next->text, "nop") ||
                                string_equal(next->text, "int3") ||
                                string_equal(next->text, "push rbp");
    return next->address > *furthest &&
           (last->is_return || last->is_jump || (last->is_call && is_between_functions));
}

struct error *module_disassemble(struct module *module, uint64_t address, instructions *code)
{
    struct elf_file *binary;
    struct function_extent extent;
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    TRY(module_binary(module, &binary));
    bool has_extent = !error_consume(module_function_at(module, address, &extent));
    TRY(disassembler_create(module->owner->target->arch, &disassembler));
    struct bytes left =
        bytes_slice(elf_file_read_only_bytes(binary, address - module->bias), 0,
                    min_u64(has_extent ? extent.end - address : UINT64_MAX, LONGEST_FUNCTION));
    struct instruction next = {.address = address};
    uint64_t furthest = 0;
    while (disassembler_decode(disassembler, left, next.address + next.size, &next) &&
           (has_extent || !is_past_function(code, &next, &furthest))) {
        TRY(vector_push(code, next));
        left = bytes_slice(left, next.size, SIZE_MAX);
    }
    return NULL;
}

struct error *module_disassemble_body(struct module *module, uint64_t address, instructions *code)
{
    TRY(module_disassemble(module, address, code));
    if (code->count == 0 || code->count > LONGEST_THUNK || !vector_last(code)->is_jump)
        return NULL;
    uint64_t body = vector_last(code)->target;
    code->count = 0;
    return module_disassemble(module, body, code);
}

// This finds the first relative relocation that has this place, or if `place` is 0, this value.
// Both are link-time addresses.
static struct error *find_relocation(struct module *module, uint64_t place, uint64_t value,
                                     Elf64_Rela *found)
{
    struct section table = {0};
    TRY(find_section(module, ".rela.dyn", &table));
    for (size_t at = 0; at + sizeof(*found) <= table.bytes.size; at += sizeof(*found)) {
        memcpy(found, table.bytes.data + at, sizeof(*found));
        if (ELF64_R_TYPE(found->r_info) == module->owner->target->arch->relative_relocation &&
            (place ? found->r_offset == place : (uint64_t)found->r_addend == value))
            return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "%s has no such constant pointer", module->name);
}

struct error *module_read_pointer(struct module *module, uint64_t address, uint64_t *pointer)
{
    if (!error_consume(target_read_word(module->owner->target, address, pointer)))
        return NULL;
    Elf64_Rela relocation = {0};
    TRY(find_relocation(module, address - module->bias, 0, &relocation));
    *pointer = (uint64_t)relocation.r_addend + module->bias;
    return NULL;
}

// Linkers let a string be the tail of a longer one.
static struct error *find_text(struct module *module, const char *text, uint64_t *address)
{
    struct section constants = {0};
    TRY(find_section(module, ".rodata", &constants));
    const uint8_t *found = constants.bytes.size ? memmem(constants.bytes.data, constants.bytes.size,
                                                         text, strlen(text) + 1)
                                                : NULL;
    if (!found)
        return error_create(ERROR_NOT_FOUND, "%s does not mention %s", module->name, text);
    *address = constants.address + (uint64_t)(found - constants.bytes.data);
    return NULL;
}

struct error *module_find_code_using(struct module *module, const char *text, uint64_t *address)
{
    // This is the encoding of `lea REGISTER, [rip + DISTANCE]`.
    struct load_address {
        uint8_t prefix;
        uint8_t opcode;
        uint8_t operands;
        int32_t distance;
    } __attribute__((packed)) load;
    enum {
        LEA = 0x8d
    };
    uint64_t wanted = 0;
    struct section code = {0};
    TRY(find_text(module, text, &wanted));
    TRY(find_section(module, ".text", &code));
    for (size_t at = 0; at + sizeof(load) <= code.bytes.size; at++) {
        memcpy(&load, code.bytes.data + at, sizeof(load));
        *address = code.address + at;
        if (load.opcode == LEA && offset_by(*address + sizeof(load), load.distance) == wanted)
            return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "no code of %s uses %s", module->name, text);
}

struct error *module_find_pointer_to(struct module *module, const char *text, uint64_t *address)
{
    uint64_t wanted = 0;
    Elf64_Rela relocation = {0};
    TRY(find_text(module, text, &wanted));
    TRY(find_relocation(module, 0, wanted - module->bias, &relocation));
    *address = relocation.r_offset + module->bias;
    return NULL;
}

struct error *module_each_data_window(struct module *module, window_visitor *visit, void *context)
{
    struct target *target = module->owner->target;
    AUTO_WINDOW struct window window = {0};
    vector_each (mapping, &target->mappings) {
        if (mapping->end <= module->start || mapping->start >= module->end ||
            !(mapping->permissions & MAY_WRITE) || mapping->held == 0 || mapping->is_zeros)
            continue;
        // The kernel merges the end of a module's zeroed data with what is mapped after it.
        uint64_t size = min_u64(mapping->held, module->end - mapping->start);
        TRY(error_keep_fatal(target_span(target, mapping->start, size, &window)));
        if (window.bytes.size > 0)
            TRY(visit(context, &window));
    }
    return NULL;
}
