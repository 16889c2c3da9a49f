// This file lists a PE module's symbols, from its PDB and its exports. Exports and public symbols
// have no sizes, and most of the code between two of them is other functions'.

#include "core/formats/pdb/undecorate.h"
#include "core/modules/pe/state.h"

enum {
    LONGEST_LEAF = 256,
    FUNCTION_ALIGNMENT = 16,
};

struct listing {
    struct module *module;
    const struct pe_image *image;
    VECTOR(struct raw_symbol) exports;
    struct map unlisted; // This maps its name to each export that the PDB has not given.
    raw_symbol_visitor *visit;
    void *context;
};

static void listing_deinit(struct listing *listing)
{
    vector_deinit(&listing->exports);
    map_deinit(&listing->unlisted);
}

static struct error *add_export(void *context, const char *name, uint32_t address)
{
    struct listing *listing = context;
    struct module *module = listing->module;
    const struct pe_section *section = pe_section_at(listing->image, address);
    if (!section)
        return NULL;
    struct raw_symbol symbol = {
        .address = module->start + address,
        .section_end = module->start + section->address + section->size,
        .raw_name = ALLOCATED(arena_string(&module->owner->arena, name)),
        .is_function = section->flags & PE_SECTION_EXECUTABLE,
    };
    return vector_push(&listing->exports, symbol);
}

static struct error *pass_on(void *context, const struct raw_symbol *symbol)
{
    struct listing *listing = context;
    struct raw_symbol *export = map_get_name(&listing->unlisted, symbol->raw_name);
    if (export && export->address == symbol->address)
        export->address = 0;
    return listing->visit(listing->context, symbol);
}

struct error *pe_module_each_symbol(struct module *module, raw_symbol_visitor *visit, void *context)
{
    CLEANUP(listing_deinit)
    struct listing listing = {.module = module, .visit = visit, .context = context};
    TRY(error_keep_fatal(pe_module_image(module, &listing.image)));
    if (listing.image)
        TRY(error_keep_fatal(pe_each_export(listing.image, add_export, &listing)));
    if (module_debug_file(module)) {
        vector_each (export, &listing.exports)
            TRY(map_put_name(&listing.unlisted, export->raw_name, export));
        AUTO_ERROR struct error *error =
            pdb_each_symbol(pe_module_of(module)->pdb, module->start, NULL, pass_on, &listing);
        if (error_is_fatal(error))
            return TAKE(error);
        if (error)
            module->debug.shortfall =
                ALLOCATED(arena_string(&module->owner->arena, error->message));
    }
    vector_each (export, &listing.exports) {
        if (export->address)
            TRY(visit(context, export));
    }
    return progress_check(module->owner->progress);
}

struct error *pe_module_each_indexed_symbol(struct module *module, const char *name,
                                            raw_symbol_visitor *visit, void *context)
{
    if (!module_debug_file(module))
        return NULL;
    return error_keep_fatal(
        pdb_each_symbol(pe_module_of(module)->pdb, module->start, name, visit, context));
}

// A leaf, such as the stub of a system call, has no entry, so its instructions are followed. A jump
// to where a function may begin counts as a tail call.
static bool leaf_reaches(struct target *target, uint64_t start, uint64_t address)
{
    uint8_t storage[LONGEST_LEAF];
    bool is_reached[LONGEST_LEAF] = {true};
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    if (address - start >= LONGEST_LEAF ||
        error_consume(disassembler_create(target->arch, &disassembler)))
        return false;
    struct bytes code = {storage, target_read_some(target, start, sizeof(storage), storage)};
    for (uint64_t at = 0; at <= address - start; at++) {
        struct instruction next;
        if (!is_reached[at] ||
            !disassembler_decode(disassembler, bytes_slice(code, at, SIZE_MAX), start + at, &next))
            continue;
        if (address - next.address < next.size)
            return true;
        if (!next.is_return && !next.is_jump && !string_equal(next.text, "int3"))
            is_reached[at + next.size] = true;
        bool stays = next.is_branch && !next.is_call && next.access_size == 0 &&
                     next.target % FUNCTION_ALIGNMENT != 0;
        if (stays && next.target - start < LONGEST_LEAF)
            is_reached[next.target - start] = true;
    }
    return false;
}

bool pe_module_symbol_reaches(struct module *module, uint64_t symbol, uint64_t address)
{
    const struct pe_image *image;
    struct runtime_function own;
    struct runtime_function named;
    if (symbol == address)
        return true;
    if (error_consume(pe_module_image(module, &image)))
        return false;
    const struct pe_section *section = pe_section_at(image, address - module->start);
    if (!section || !(section->flags & PE_SECTION_EXECUTABLE))
        return pe_module_of(module)->pdb != NULL;
    struct function_table table = pe_function_table(image);
    if (error_consume(function_table_find_first(&table, address, &own)) ||
        error_consume(function_table_find_first(&table, symbol, &named)))
        return false;
    return own.end || named.end ? own.start == named.start
                                : leaf_reaches(module->owner->target, symbol, address);
}

const char *pe_module_demangle(const char *raw_name, struct arena *arena)
{
    AUTO_TEXT struct text name = {0};
    return pdb_undecorate(raw_name, &name) ? text_keep(&name, arena) : raw_name;
}
