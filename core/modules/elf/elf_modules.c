#include "core/modules/elf/elf_modules.h"

#include <elf.h>
#include <inttypes.h>

#include "core/arch/bare_code.h"
#include "core/formats/dwarf/call_frames.h"
#include "core/formats/elf/demangle.h"
#include "core/formats/elf/mini_debug_info.h"
#include "core/modules/debug_data.h"
#include "core/modules/elf/discovery.h"
#include "core/modules/elf/file_search.h"
#include "core/modules/elf/tables.h"

// Each member is filled in on first use.
struct elf_module {
    struct file_search supplement;
    struct call_frames *call_frames;
    struct elf_file *mini_debug_info;
    bool has_only_exports;
};

static struct error *discover(struct modules *modules)
{
    TRY(elf_modules_discover(modules));
    vector_each (module, &modules->all)
        module->format_state = ALLOCATED(arena_new(&modules->arena, struct elf_module, 1));
    return NULL;
}

static void close_module(struct module *module)
{
    struct elf_module *state = module->format_state;
    if (!state)
        return;
    call_frames_destroy(state->call_frames);
    elf_file_destroy(state->mini_debug_info);
    elf_file_destroy(elf_file_of(state->supplement.file));
    elf_file_destroy(elf_file_of(module->debug.file));
    elf_file_destroy(elf_file_of(module->binary.file));
}

static struct error *find_section(struct module *module, const char *name,
                                  struct module_section *section)
{
    const struct module_file *file = NULL;
    AUTO_ERROR struct error *missing = module_binary(module, &file);
    if (missing && !(file = module_debug_file(module)))
        return TAKE(missing);
    section->file = file->path;
    GElf_Shdr header;
    if (!elf_file_section(elf_file_of(file), name, &header))
        return NULL;
    uint64_t start = header.sh_addr + module->bias;
    section->range = (struct address_range){start, start + header.sh_size};
    if (!missing)
        section->bytes = bytes_slice(file->bytes, header.sh_offset, header.sh_size);
    return NULL;
}

static struct bytes constant_bytes(struct module *module, uint64_t address)
{
    const struct module_file *binary;
    return error_consume(module_binary(module, &binary))
               ? (struct bytes){0}
               : elf_file_read_only_bytes(elf_file_of(binary), address - module->bias);
}

static struct error *open_debug_data(struct module *module, struct debug_data **result)
{
    struct elf_module *state = module->format_state;
    const struct elf_file *file = elf_file_of(module_debug_file(module));
    struct bytes build_id;
    if (file)
        TRY(debug_info_create(&module->image, file, result));
    struct debug_info *info = debug_info_of(*result);
    const char *name = info ? debug_info_supplement_name(info, &build_id) : NULL;
    if (!name)
        return NULL;
    struct error *error =
        elf_module_search_supplement(module, file, name, build_id, &state->supplement);
    const struct elf_file *supplement = elf_file_of(state->supplement.file);
    if (!supplement || !debug_info_use_supplement(info, supplement)) {
        (*result)->reader->destroy(*result);
        *result = NULL;
    }
    return error;
}

// An old glibc gives `_start` no rule to say that it has no caller. Its one call is so near.
static bool is_in_start_up_code(const struct module *module, uint64_t address)
{
    enum {
        START_SIZE = 42,
        START_INSTRUCTIONS = 16,
    };
    const struct target *target = module->owner->target;
    uint64_t entry = target_auxiliary_value(target, AT_ENTRY);
    uint64_t size = (uint64_t)START_INSTRUCTIONS * target->arch->instructions->shortest;
    return entry && address - entry < max_u64(size, START_SIZE);
}

// The debug file is looked for only if the binary has no rule.
static struct error *find_caller(struct module *module, uint64_t address,
                                 const struct registers *registers, struct caller *caller)
{
    struct elf_module *state = module->format_state;
    const struct module_file *binary = NULL;
    struct debug_data *data;
    bool has_rule;
    if (!state->call_frames) {
        error_destroy(module_binary(module, &binary));
        TRY(call_frames_create(&module->image, elf_file_of(binary), &state->call_frames));
    }
    TRY(call_frames_find_caller(state->call_frames, NULL, address, registers, caller, &has_rule));
    if (has_rule)
        return NULL;
    TRY(module_debug_data(module, &data));
    TRY(call_frames_find_caller(state->call_frames, debug_info_of(data), address, registers, caller,
                                &has_rule));
    if (has_rule)
        return NULL;
    if (is_in_start_up_code(module, address)) {
        *caller = (struct caller){.frame_address =
                                      target_stack_pointer(module->owner->target, registers)};
        return NULL;
    }
    TRY(module_binary(module, &binary));
    return error_create(ERROR_NOT_FOUND, "%s has no unwind rule for 0x%" PRIx64, module->name,
                        address);
}

static struct error *each_symbol(struct module *module, raw_symbol_visitor *visit, void *context)
{
    struct elf_module *state = module->format_state;
    const struct elf_file *debug = elf_file_of(module_debug_file(module));
    const struct elf_file *binary = elf_file_of(module->binary.file);
    struct symbol_listing listing = {module->bias, visit, context, false};
    TRY(elf_list_symbols(debug, ".symtab", &listing));
    if (!listing.has_table)
        TRY(elf_list_symbols(binary, ".symtab", &listing));
    if (listing.has_table || !binary)
        return NULL;
    // MiniDebugInfo leaves out the symbols that the dynamic table has, so both are read.
    if (!state->mini_debug_info)
        TRY(mini_debug_info_open(binary, &state->mini_debug_info));
    TRY(elf_list_symbols(state->mini_debug_info, ".symtab", &listing));
    state->has_only_exports = !listing.has_table;
    return elf_list_symbols(binary, ".dynsym", &listing);
}

// Assembly often gives its functions no size, and what follows one need not be exported.
static bool symbol_reaches(struct module *module, uint64_t symbol, uint64_t address)
{
    const struct elf_module *state = module->format_state;
    return !state->has_only_exports || address == symbol ||
           (constant_bytes(module, symbol).size > 0 &&
            bare_code_reaches(module->owner->target, symbol, address));
}

static void describe_build(const struct module *module, bool is_debug_file, struct text *text)
{
    (void)is_debug_file;
    if (module->build_id.size == 0)
        return;
    text_append(text, " (build ID ");
    text_append_build_id(text, module->build_id);
    text_append(text, ")");
}

const struct image_format elf_image_format = {
    .constants_section = ".rodata",
    .discover = discover,
    .close = close_module,
    .accept_executable = elf_module_accept_executable,
    .search_binary = elf_module_search_binary,
    .search_debug_file = elf_module_search_debug_file,
    .find_section = find_section,
    .constant_bytes = constant_bytes,
    .find_caller = find_caller,
    .find_function = elf_find_function,
    .find_pointer = elf_find_pointer,
    .each_symbol = each_symbol,
    .symbol_reaches = symbol_reaches,
    .demangle = symbol_demangle,
    .open_debug_data = open_debug_data,
    .describe_build = describe_build,
    .binary_remedy = "give its folder with --debug-dir, or use --sysroot",
    .debug_file_remedy = "put it beside the binary, or give its folder with --debug-dir",
};
