// This file lists the collector's configuration, from its symbols or else from the code that
// reports it.

#include "runtimes/dotnet/gc/derive.h"
#include "runtimes/dotnet/gc/idioms.h"

#define SETTING_PREFIX "GCConfig::s_Updated"

enum {
    LONGEST_NAME = 128
};

struct setting_listing {
    struct target *target;
    setting_visitor *visit;
    void *context;
    size_t count;
};

// Each setting is a bool or an int64_t, which the symbol's size tells apart.
static struct error *list_setting(void *context, const struct symbol *symbol)
{
    struct setting_listing *listing = context;
    if (!string_starts_with(symbol->name, SETTING_PREFIX) ||
        (symbol->size != sizeof(bool) && symbol->size != sizeof(int64_t)))
        return NULL;
    uint64_t bits;
    // A dump with only the heap may lack the page.
    bool known =
        !error_consume(target_read_unsigned(listing->target, symbol->address, symbol->size, &bits));
    struct named_cell setting = {
        .name = symbol->name + strlen(SETTING_PREFIX),
        .cell = cell_if(known, symbol->size == sizeof(bool) ? cell_bool(bits)
                                                            : cell_integer((int64_t)bits)),
    };
    listing->count++;
    return listing->visit(listing->context, &setting);
}

// For each setting the code calls a function whose second argument is the name, and whose fifth is
// the value. Settings that are strings have no variable.
static struct error *list_from_code(struct dotnet_gc *gc, struct setting_listing *listing)
{
    AUTO_VECTOR instructions code = {0};
    TRY(gc_disassemble_method(gc, GC_ENUMERATE_CONFIGURATION, &code));
    struct symbol variable = {0};
    uint64_t name = 0;
    // A value that goes on the stack may pass through any register.
    bool is_on_stack = target_argument_register(gc->target, 4) == MOST_REGISTERS;
    vector_each (instruction, &code) {
        if (gc_loads_argument(gc, instruction, 1))
            name = instruction->target;
        if (is_on_stack ? !instruction->is_branch && instruction->target && instruction->access_size
                        : gc_idioms_of(gc)->sets_fifth_argument(instruction))
            variable = (struct symbol){instruction->target, instruction->access_size, .name = NULL};
        if (!instruction->is_branch)
            continue;
        if (name && variable.address) {
            AUTO_TEXT struct text full_name = {0};
            text_append(&full_name, SETTING_PREFIX);
            TRY(target_read_string(gc->target, name, LONGEST_NAME, &full_name));
            variable.name = text_string(&full_name);
            TRY(list_setting(listing, &variable));
        }
        name = variable.address = 0;
    }
    return NULL;
}

struct error *gc_each_setting(void *instance, setting_visitor *visit, void *context)
{
    struct dotnet_gc *gc = instance;
    struct module *module = gc->layout.sources.module;
    struct setting_listing listing = {.target = gc->target, .visit = visit, .context = context};
    TRY(module_match_symbols(module, SETTING_PREFIX "*", list_setting, &listing));
    if (listing.count == 0)
        TRY(list_from_code(gc, &listing));
    return listing.count
               ? NULL
               : module_lacks_debug_file(module, "cannot locate the collector's settings");
}
