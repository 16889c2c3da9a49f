// This file finds functions, code and data in a module that has no symbols.

#include "core/modules/image_format.h"

enum {
    LONGEST_FUNCTION = 64 * 1024,
    LONGEST_THUNK = 8, // This counts instructions.
};

struct error *module_require_section(struct module *module, const char *name,
                                     struct module_section *section)
{
    TRY(module_require_binary(module));
    TRY(module_find_section(module, name, section));
    if (section->range.end == 0)
        return error_create(ERROR_NOT_FOUND, "%s has no section %s", module->name, name);
    return NULL;
}

struct error *module_function_at(struct module *module, uint64_t address,
                                 struct function_extent *extent)
{
    return module->owner->format->find_function(module, address, extent);
}

// Without call-frame information a function ends where control neither falls through nor has been
// seen to branch to. `furthest` is the highest target so far.
static bool is_past_function(const struct instruction_set *set, const instructions *code,
                             const struct instruction *next, uint64_t *furthest)
{
    if (code->count == 0)
        return false;
    const struct instruction *last = vector_last(code);
    if (last->is_branch && !last->is_call && !set->ends_with_tail_call(code, next) &&
        last->access_size == 0)
        *furthest = max_u64(*furthest, last->target);
    return next->address > *furthest && (last->is_return || last->is_jump ||
                                         (last->is_call && set->lies_between_functions(next)));
}

static uint64_t read_constant(void *context, uint64_t address)
{
    struct module *module = context;
    struct module_section table = {0};
    uint64_t pointer;
    bool is_entry = !error_consume(module_find_section(module, ".got", &table)) &&
                    address >= table.range.start && address < table.range.end;
    return is_entry && !error_consume(module_read_pointer(module, address, &pointer)) ? pointer : 0;
}

struct error *module_disassemble(struct module *module, uint64_t address, instructions *code)
{
    const struct instruction_set *set = module->owner->target->arch->instructions;
    struct function_extent extent;
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    TRY(module_require_binary(module));
    bool has_extent = !error_consume(module_function_at(module, address, &extent));
    TRY(disassembler_create(module->owner->target->arch, &disassembler));
    struct bytes all =
        bytes_slice(module_constant_bytes(module, address), 0,
                    min_u64(has_extent ? extent.end - address : UINT64_MAX, LONGEST_FUNCTION));
    struct bytes left = all;
    struct instruction next = {.address = address};
    uint64_t furthest = 0;
    while (disassembler_decode(disassembler, left, next.address + next.size, &next) &&
           (has_extent || !is_past_function(set, code, &next, &furthest))) {
        TRY(vector_push(code, next));
        left = bytes_slice(left, next.size, SIZE_MAX);
    }
    return set->resolve_addresses ? set->resolve_addresses(code, all, read_constant, module) : NULL;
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

struct error *module_read_pointer(struct module *module, uint64_t address, uint64_t *pointer)
{
    if (!error_consume(target_read_word(module->owner->target, address, pointer)))
        return NULL;
    return module->owner->format->find_pointer(module, &address, pointer);
}

// Linkers let a string be the tail of a longer one.
static struct error *find_text(struct module *module, const char *text, uint64_t *address)
{
    struct module_section constants = {0};
    TRY(module_require_section(module, module->owner->format->constants_section, &constants));
    const uint8_t *found = constants.bytes.size ? memmem(constants.bytes.data, constants.bytes.size,
                                                         text, strlen(text) + 1)
                                                : NULL;
    if (!found)
        return error_create(ERROR_NOT_FOUND, "%s does not mention %s", module->name, text);
    *address = constants.range.start + (uint64_t)(found - constants.bytes.data);
    return NULL;
}

struct error *module_find_code_using(struct module *module, const char *text, uint64_t *address)
{
    uint64_t wanted = 0;
    struct module_section code = {0};
    TRY(find_text(module, text, &wanted));
    TRY(module_require_section(module, ".text", &code));
    *address =
        module->owner->target->arch->instructions->find_use(code.bytes, code.range.start, wanted);
    return *address ? NULL
                    : error_create(ERROR_NOT_FOUND, "no code of %s uses %s", module->name, text);
}

struct error *module_find_pointer_to(struct module *module, const char *text, uint64_t *address)
{
    uint64_t wanted = 0;
    TRY(find_text(module, text, &wanted));
    *address = 0;
    return module->owner->format->find_pointer(module, address, &wanted);
}

struct error *module_each_data_window(struct module *module, window_visitor *visit, void *context)
{
    struct target *target = module->owner->target;
    AUTO_WINDOW struct window window = {0};
    vector_each (mapping, &target->mappings) {
        if (mapping->end <= module->start ||
            !module_contains(module, max_u64(mapping->start, module->start)) ||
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
